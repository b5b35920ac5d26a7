"""A session's state: who it is, its database, options, transaction, and what it has open."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakSet

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.interpreter.settings import INITIAL_SWITCHES, Settings
from ssisdb.localserver.output import Output, TransactionChange
from ssisdb.localserver.records import SERVER, TEMPDB, DatabaseRecord, Principal, Schema
from ssisdb.localserver.schema import DBO, TEMPORARY, VARIABLES
from ssisdb.localserver.security import tokens
from ssisdb.localserver.security.tokens import Identity, Token
from ssisdb.localserver.storage.database import Database
from ssisdb.localserver.storage.locks import Locker
from ssisdb.localserver.storage.transaction import Store, Transaction
from ssisdb.localserver.tsql.statements import BulkInsert
from ssisdb.localserver.values import options
from ssisdb.localserver.values.types import Value

if TYPE_CHECKING:
    from ssisdb.localserver.instance import Instance
    from ssisdb.localserver.interpreter.cursors import Cursor

_KILL_SECONDS = 5  # a session that is stuck sending to its client ends itself later


@dataclass(frozen=True)
class Client:
    host: str
    application: str
    process_id: int
    connected: int
    encrypted: bool


class Namespace(NamedTuple):
    """What decides the meaning of a statement's text, besides the catalogs."""

    database: int
    schema: int
    collation: str
    ansi_nulls: bool


class Context:
    out: Output

    def __init__(self, instance: "Instance", id: int, login: Principal, client: Client, database: str) -> None:
        self.instance = instance
        self.id = id
        self.login = login
        self.client = client
        self.locker = Locker(id)
        self.transaction = Transaction(instance.folder, instance.locks, self.locker, self.sync)
        self.killed = False
        self.busy = threading.Lock()  # held while a request runs
        self.ticks = 0  # counts statements, so that system views are computed once for each
        self._stores: dict[int, Store] = {}
        self.session_locks: list[tuple[Hashable, str]] = []
        self.global_temporary: set[int] = set()  # the ##tables that go when it ends
        self.variable_tables: dict[str, bool] = {}  # those that exist in SQLite, and whether each is in use
        self.signers: tuple[bytes, ...] = ()
        self.identities: tuple[Identity, ...] = (Identity(login.sid),)
        self.refresh_rights()
        try:
            self.first_database = self.usable(database or "master").id
        except SqlError:
            message = f'Cannot open database "{database}" requested by the login. The login failed.'
            raise SqlError(4060, message, severity=11) from None
        self.start_afresh()

    def start_afresh(self) -> None:
        self.database = self.first_database
        self.switches = INITIAL_SWITCHES
        self.settings = Settings()
        self.rowcount = 0
        self.error = 0
        self.identity: int | None = None
        self.batch_identity: int | None = None  # SCOPE_IDENTITY outside modules, which outlasts a batch
        self.fetch_status = 0
        self.cursor_rows = 0
        self.open_result = False
        self.inserting_results = False
        self.context_info: bytes | None = None
        self.session_values: dict[str, tuple[Value, bool]] = {}  # each a variant, and whether it is read-only
        self.cursors: dict[str, Cursor] = {}
        self.live_cursors: WeakSet[Cursor] = WeakSet()  # open, and able to see changes
        self.prepared: dict[int, tuple[str, str | None]] = {}  # text and parameters, or a procedure's name and None
        self.open_keys: dict[tuple[int, bytes], bytes] = {}
        self.announced_load: BulkInsert | None = None
        self.identities = self.identities[:1]
        self.refresh_rights()

    def apply(self, settings: Settings) -> None:
        self.settings = settings
        options.current.datefirst = settings.datefirst
        options.current.dateformat = settings.dateformat
        self.locker.priority = settings.deadlock_priority
        self.transaction.lock_seconds = None if settings.lock_timeout < 0 else settings.lock_timeout / 1000

    def store(self, database: int) -> Store:
        store = self._stores.get(database)
        if store is None or store.database.dropped:
            self.close_store(database)
            if database in (TEMPORARY, VARIABLES):
                opened = Database(database, None)
            else:
                opened = self.instance.database(self.record(database)) if database else self.instance.server
            store = self._stores[database] = Store(opened, self.locker)
        return store

    def sync(self, but: Database | None = None) -> None:
        """Put all that the session can have written or read on the disk."""
        self.instance.folder.sync()
        for store in list(self._stores.values()):
            if store.database is not but:
                store.database.sync()

    def close_store(self, database: int) -> None:
        if store := self._stores.pop(database, None):
            store.database.sync()
            store.close()

    def close_stores(self) -> None:
        for database in list(self._stores):
            self.close_store(database)

    def catalog(self, database: int) -> Catalog:
        store = self.store(database)
        return store.pending or store.database.catalog

    def record(self, database: int) -> DatabaseRecord:
        record = self.catalog(SERVER).get(DatabaseRecord, database if database > 0 else TEMPDB)
        if record is None:
            raise SqlError(913, f"Could not find database ID {database}.", ends=Ends.BATCH)
        return record

    @property
    def database_name(self) -> str:
        return self.record(self.database).name

    def usable(self, name: str) -> DatabaseRecord:
        record = self.catalog(SERVER).named(DatabaseRecord, name)
        if record is None:
            message = f"Database '{name}' does not exist. Make sure that the name is entered correctly."
            raise SqlError(911, message, ends=Ends.BATCH)
        if "OFFLINE" in record.options:
            raise SqlError(942, f"Database '{name}' cannot be opened because it is offline.", severity=14)
        token = self.token(record.id)
        if "RESTRICTED_USER" in record.options and not (
            token.may("CONTROL") or self.server_token.may("CREATE ANY DATABASE")
        ):
            message = (
                f"Database '{name}' is in restricted mode. Only the database owner and members of the dbcreator and"
            )
            raise SqlError(923, f"{message} sysadmin roles can access it.", severity=14)
        others = (other for other in list(self.instance.sessions.values()) if other is not self)
        if "SINGLE_USER" in record.options and any(other.database == record.id for other in others):
            message = f"Database '{name}' is already open and can only have one user at a time."
            raise SqlError(924, message, severity=14, ends=Ends.BATCH)
        return record

    def refresh_rights(self) -> None:
        self.server_token = tokens.server_token(self.catalog(SERVER), self.identities[-1], self.signers)
        self.sysadmin = self.server_token.unchecked

    def impersonate(self, identities: tuple[Identity, ...]) -> None:
        self.identities = identities
        self.refresh_rights()

    def find_token(self, database: int, certificates: tuple[int, ...] = ()) -> Token | None:
        identity, sysadmin = self.identities[-1], self.sysadmin
        if identity.database is None and not sysadmin:
            sysadmin = self.server_token.may("CONTROL SERVER")
        return tokens.database_token(self.catalog(database), database, identity, sysadmin, certificates)

    def token(self, database: int, certificates: tuple[int, ...] = ()) -> Token:
        token = self.find_token(database, certificates)
        if token is None:
            message = (
                f'The server principal "{self.login_name}" is not able to access the database '
                f'"{self.record(database).name}" under the current security context.'
            )
            raise SqlError(916, message, severity=14, state=2, ends=Ends.SCOPE)
        return token

    @property
    def login_name(self) -> str:
        """A user without a login goes by the text of their SID."""
        sid = self.identities[-1].sid
        if login := tokens.by_sid(self.catalog(SERVER), sid):
            return login.name
        parts = (str(int.from_bytes(sid[at : at + 4], "little")) for at in range(8, len(sid), 4))
        return "-".join(("S-1-9", *parts))

    @property
    def default_schema(self) -> int:
        if self.sysadmin:
            return DBO
        token = self.find_token(self.database)
        schema = token and token.catalog.named(Schema, token.principal.default)
        return schema.id if schema else DBO

    def namespace(self) -> Namespace:
        database = self.database
        return Namespace(database, self.default_schema, self.record(database).collation, "ANSI_NULLS" in self.switches)

    def inform(self, number: int, text: str, *, state: int = 1) -> None:
        self.out.message(SqlError(number, text, severity=0, state=state, ends=Ends.NOTHING, line=1))

    def begin(self, name: str | None = None) -> None:
        self.transaction.count += 1
        if self.transaction.count == 1:
            self.transaction.name = name
            self.out.transaction_changed(TransactionChange.BEGAN)

    def begin_implicitly(self) -> None:
        if "IMPLICIT_TRANSACTIONS" in self.switches and not self.transaction.count:
            self.begin()

    def commit(self) -> None:
        self.transaction.commit()
        self.out.transaction_changed(TransactionChange.COMMITTED)

    def rollback(self) -> None:
        was_open = self.transaction.count
        self.transaction.rollback()
        if was_open:
            self.out.transaction_changed(TransactionChange.ROLLED_BACK)

    @contextmanager
    def collecting_results(self) -> Iterator[None]:
        """The call of an INSERT ... EXEC runs inside the INSERT's transaction, which it cannot end."""
        transaction = self.transaction
        own = not transaction.count
        transaction.count += own
        self.inserting_results = True
        try:
            yield
        finally:
            self.inserting_results = False
            if own and transaction.doomed:
                transaction.rollback()
            elif own and transaction.count:
                transaction.count -= 1

    def release(self) -> None:
        """Give up the transaction and every lock."""
        self.transaction.rollback()
        while self.session_locks:
            self.instance.locks.release(self.locker, *self.session_locks.pop())

    def end(self) -> None:
        self.release()
        self.close_stores()
        with self.instance.mutex:
            if self.instance.sessions.get(self.id) is self:
                del self.instance.sessions[self.id]

    def kill(self) -> None:
        """End the session from another one. Its client learns of that with the running or the next request."""
        self.killed = True
        self.instance.locks.cancel(self.locker)
        if self.busy.acquire(timeout=_KILL_SECONDS):
            try:
                self.end()
            finally:
                self.busy.release()
