"""The server without its wire: a data folder, its databases, and the sessions on them."""

import itertools
import secrets
import sys
import threading
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.records import MASTER, MODEL, MSDB, SA, SERVER, TEMPDB, DatabaseRecord, Principal
from ssisdb.localserver.security import builtin, passwords
from ssisdb.localserver.security.tokens import Identity, server_token
from ssisdb.localserver.storage.database import Database
from ssisdb.localserver.storage.folder import Folder
from ssisdb.localserver.storage.joint_commit import undo_joint_commits
from ssisdb.localserver.storage.locks import Locks
from ssisdb.localserver.values import python
from ssisdb.localserver.values.types import DATETIME

if TYPE_CHECKING:
    from ssisdb.localserver.interpreter.context import Context
    from ssisdb.localserver.session import Session

FIRST_SESSION_ID = 51
_SYSTEM_DATABASES = {MASTER: "master", TEMPDB: "tempdb", MODEL: "model", MSDB: "msdb"}
# The parsers allow 200 levels of nesting and the interpreter 32 levels of calls; each level takes several frames.
_RECURSION_LIMIT = 12_000


def now() -> int:
    """As a datetime value."""
    ticks = python.from_python(datetime.now(), DATETIME)
    assert isinstance(ticks, int)
    return ticks


class Instance:
    """`password` becomes sa's, whatever it was before. Raises `FolderError` if the folder cannot be used."""

    def __init__(self, data: Path, password: str) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self.folder = Folder(data)
        self.started = now()
        self.locks = Locks()
        self.verifier = passwords.Verifier()
        self.sessions: dict[int, Context] = {}
        self.mutex = threading.RLock()
        self._databases: dict[str, Database] = {}
        try:
            undo_joint_commits(self.folder)
            self.server = Database(SERVER, self.folder.database_path("server"))
            self._prepare(password)
        except BaseException:
            self.folder.close()
            raise

    def _prepare(self, password: str) -> None:
        server = self.server
        if not server.catalog.all(Principal):
            records = [
                DatabaseRecord(id=id, name=name, file=name, owner=builtin.SA_SID, created=self.started)
                for id, name in _SYSTEM_DATABASES.items()
            ]
            server.seed([*builtin.server_entries(self.started), *records])
        sa = server.catalog.get(Principal, SA)
        assert sa
        sa = replace(sa, password=passwords.hashed(password))
        server.seed([sa])
        self.verifier.remember(password, sa.password)
        # A crash between dropping a database and deleting its file leaves the file behind.
        known = {record.file for record in server.catalog.all(DatabaseRecord)} - {"tempdb"}
        for file in self.folder.database_files() - known:
            if file == "tempdb" or file.startswith("user-"):
                self.folder.remove(file)

    @property
    def catalog(self) -> Catalog:
        return self.server.catalog

    def new_file(self) -> str:
        return f"user-{secrets.token_hex(8)}"

    def database(self, record: DatabaseRecord) -> Database:
        """Open it if this is its first use."""
        with self.mutex:
            database = self._databases.get(record.file)
            if database is None:
                try:
                    database = Database(record.id, self.folder.database_path(record.file))
                except OSError as error:
                    message = f"Database '{record.name}' cannot be opened due to inaccessible files: {error}"
                    raise SqlError(945, message, severity=14, state=2, ends=Ends.BATCH) from None
                if not database.catalog.all(Principal):
                    guest = record.id in (MASTER, TEMPDB, MSDB)
                    database.seed(builtin.database_entries(record.owner, record.created, guest=guest))
                self._databases[record.file] = database
            return database

    def discard(self, record: DatabaseRecord) -> None:
        with self.mutex:
            if database := self._databases.pop(record.file, None):
                database.dropped = True
                database.close()
            self.folder.remove(record.file)

    def login(
        self,
        user: str,
        password: str,
        database: str = "",
        *,
        host: str = "",
        application: str = "",
        process_id: int = 0,
        encrypted: bool = False,
    ) -> "Session":
        from ssisdb.localserver.interpreter.context import Client, Context
        from ssisdb.localserver.session import Session

        login = self.catalog.named(Principal, user)
        proven = self.verifier.matches(password, login.password if login else "")
        if not proven or not login or not server_token(self.catalog, Identity(login.sid), ()).may("CONNECT SQL"):
            raise SqlError(18456, f"Login failed for user '{user}'.", severity=14)
        if login.disabled:
            raise SqlError(18470, f"Login failed for user '{user}'. Reason: The account is disabled.", severity=14)
        with self.mutex:
            id = next(id for id in itertools.count(FIRST_SESSION_ID) if id not in self.sessions)
            context = Context(
                self, id, login, Client(host, application, process_id, now(), encrypted), database or login.default
            )
            self.sessions[id] = context
        return Session(context)

    def close(self) -> None:
        with self.mutex:
            for database in (*self._databases.values(), self.server):
                database.close()
            self._databases.clear()
            self.folder.close()
