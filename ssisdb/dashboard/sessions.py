"""Who is signed in. Each viewer reads the catalog under their own login, so the catalog decides what they see."""

import secrets
import threading
import time
from functools import lru_cache
from pathlib import Path

from ssisdb.catalog.connection import CatalogError, Connection, Unreachable, catalog_options
from ssisdb.catalog.named_queries import NamedQueries, Record
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.servers import LOGIN_KEYS
from ssisdb.dtsx.model import Project
from ssisdb.errors import SsisError

SESSION_SECONDS = 12 * 3600
TICKET_SECONDS = 600
CONNECTION_SECONDS = 60  # Logging in anew is what notices a changed password or a disabled login.
QUERY_SECONDS = 30
MOST_SESSIONS = 500
CACHED_PROJECTS = 2

_QUERIES = NamedQueries(Path(__file__).with_name("queries.sql"))


class Viewer:
    def __init__(self, options: ConnectionString) -> None:
        self.options = options
        self.signed_in = self._connected = time.monotonic()
        self._lock = threading.Lock()
        self._connection = Connection(options, QUERY_SECONDS)
        self.project = lru_cache(CACHED_PROJECTS)(self._read_project)
        try:
            [self.identity] = self.query("identity")
        except SsisError:
            self.close()
            raise

    def query(self, name: str, /, **values: object) -> list[Record]:
        self.close_if_old()
        with self._lock:
            return _QUERIES(self._connection, name, **values)

    def close_if_old(self) -> None:
        if time.monotonic() - self._connected > CONNECTION_SECONDS and self._lock.acquire(blocking=False):
            self._connection.close()
            self._connected = time.monotonic()
            self._lock.release()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _read_project(self, folder: str, name: str, version: int) -> Project | None:
        """None unless the viewer may read the project, and this is its current version."""
        from ssisdb.dtsx.load import parse_ispac

        try:
            found = self.query("project_stream", folder=folder, project=name, version=version)
        except Unreachable:
            raise
        except CatalogError:
            return None
        return parse_ispac(found[0].project_stream) if found else None


class Sessions:
    """Passwords stay in this process's memory. The browser holds only a random key."""

    def __init__(self, address: str) -> None:
        self._options = catalog_options(address).updated({"Application Name": "ssisdb dashboard"})
        self._lock = threading.Lock()
        self._viewers: dict[str, Viewer] = {}
        self._tickets: dict[str, float] = {}

    def sign_in(self, login: str, password: str) -> str:
        anonymous = self._options.updated(dict.fromkeys(LOGIN_KEYS))
        return self._add(Viewer(anonymous.updated({"User Id": login, "Password": password})))

    def issue_ticket(self) -> str:
        ticket = secrets.token_urlsafe()
        self._tickets[ticket] = time.monotonic() + TICKET_SECONDS
        return ticket

    def redeem(self, ticket: str) -> str:
        if self._tickets.pop(ticket, 0) < time.monotonic():
            raise SsisError("This link has been used, or is too old. `ssisdb dashboard --link` prints a new one.")
        return self._add(Viewer(self._options))

    def find(self, key: str) -> Viewer | None:
        with self._lock:
            viewers = dict(self._viewers)
        for other, viewer in viewers.items():
            viewer.close_if_old()
            if time.monotonic() - viewer.signed_in > SESSION_SECONDS:
                self.sign_out(other)
        return self._viewers.get(key)

    def sign_out(self, key: str) -> None:
        with self._lock:
            viewer = self._viewers.pop(key, None)
        if viewer:
            viewer.close()

    def close(self) -> None:
        for key in list(self._viewers):
            self.sign_out(key)

    def _add(self, viewer: Viewer) -> str:
        key = secrets.token_urlsafe()
        with self._lock:
            self._viewers[key] = viewer
            oldest = list(self._viewers)[:-MOST_SESSIONS]
        for other in oldest:
            self.sign_out(other)
        return key
