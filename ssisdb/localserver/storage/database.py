"""A database's file, and what its sessions share: the committed catalog and the counters."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

import apsw

from ssisdb.localserver.catalog import Catalog, Entry, family
from ssisdb.localserver.environment import Connection
from ssisdb.localserver.records import TEMPDB
from ssisdb.localserver.schema import SchemaObject, Table, UserType
from ssisdb.localserver.storage import codec
from ssisdb.localserver.storage.folder import opening
from ssisdb.localserver.values import collation

FIRST_OBJECT_ID = 1_000_000
ROWVERSION = 0  # the counter's key; those of identity columns are their tables' ids

# Our own locks keep writers apart. SQLite is busy only for moments, while it recovers or restarts its log.
_BUSY_MILLISECONDS = 30_000
_sync_file = getattr(os, "fdatasync", os.fsync)  # macOS has only the slower one


class Database:
    """Without a path it is one session's scratch space, which SQLite keeps in memory until it grows."""

    def __init__(self, id: int, path: Path | None) -> None:
        self.id = id
        self.path = path
        self.is_durable = path is not None and id != TEMPDB
        self.catalog = Catalog()
        # The last value, and whether it was handed out. No rollback takes one back; any commit stores them all.
        self.counters: dict[int, tuple[int, bool]] = {}
        self.unsaved: set[int] = set()
        self.active_rowversion: int | None = None  # the first that the holder of the write lock has taken
        self.dropped = False
        self.commits = 0
        self.commits_begun = self._commits_synced = 0
        self.last_changes: dict[str, int] = {}  # by a table's storage, the count of commits when it was last changed
        # While one connection stays open, SQLite does not fold the log back each time that a session ends.
        self._keeper = None
        if path:
            with opening(path):
                self._keeper = self._load()
        items = [*self.catalog.all(SchemaObject), *self.catalog.all(UserType)]
        ids = [each.id for table in self.catalog.all(Table) for each in (*table.constraints, *table.indexes)]
        self.object_ids = itertools.count(max([FIRST_OBJECT_ID, *ids, *(item.id for item in items)]) + 1)

    def connect(self) -> Connection:
        connection = Connection(str(self.path or ""), flags=apsw.SQLITE_OPEN_READWRITE, statementcachesize=256)
        connection.installed = set()
        collation.register(connection)
        connection.set_busy_timeout(_BUSY_MILLISECONDS)
        # In WAL mode, FULL differs from NORMAL only in syncing the log at each commit, which is left to `sync`.
        connection.execute(f"PRAGMA synchronous = {'NORMAL' if self.is_durable else 'OFF'}; PRAGMA cache_size = -32000")
        return connection

    def sync(self) -> None:
        """Put every commit that anybody can have seen on the disk. One wait serves all of a batch's commits."""
        if self._commits_synced < self.commits_begun and self.is_durable:
            ended = self.commits
            self._sync_log()
            self._commits_synced = ended

    def log_frames(self) -> int:
        """Count the committed pages in the log. Only the holder of the write lock may ask."""
        assert self._keeper
        frames: int = self._keeper.execute("PRAGMA wal_checkpoint(NOOP)").get[1]
        return frames

    def _sync_log(self) -> None:
        try:
            # SQLite keeps no locks on its log, so closing it drops none.
            with open(self.log, "rb", buffering=0) as log:
                _sync_file(log.fileno())
        except FileNotFoundError:
            if not self.dropped:
                raise

    def _load(self) -> Connection:
        connection = self.connect()
        connection.pragma("journal_mode", "wal")
        self.log = connection.filename_wal  # beside the real file, if the path is a link
        self.page_bytes: int = connection.pragma("page_size")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, json TEXT NOT NULL);"
            "CREATE TABLE IF NOT EXISTS counters (id INTEGER PRIMARY KEY, last TEXT NOT NULL, used INTEGER NOT NULL)"
        )
        texts = connection.execute("SELECT json FROM entries ORDER BY rowid")
        self.catalog = Catalog().changed(codec.decode(text) for (text,) in texts)
        rows = connection.execute("SELECT id, last, used FROM counters")
        self.counters = {id: (int(last), bool(used)) for id, last, used in rows}
        return connection

    def seed(self, entries: list[Entry]) -> None:
        """Give a new database its first entries."""
        assert self._keeper
        with self._keeper:
            save_entries(self._keeper, entries, ())
        self._sync_log()
        self.catalog = self.catalog.changed(entries)

    def set_counter(self, key: int, state: tuple[int, bool] | None) -> None:
        if state is None:
            self.counters.pop(key, None)
        else:
            self.counters[key] = state
        if self.path:
            self.unsaved.add(key)

    def save_counters(self, connection: Connection) -> None:
        for key in self.unsaved:
            if state := self.counters.get(key):
                connection.execute("REPLACE INTO counters VALUES (?, ?, ?)", (key, str(state[0]), state[1]))
            else:
                connection.execute("DELETE FROM counters WHERE id = ?", (key,))

    def close(self) -> None:
        if self._keeper:
            self._keeper.close()


def save_entries(connection: Connection, put: Iterable[Entry], remove: Iterable[Entry]) -> None:
    for entry in remove:
        connection.execute("DELETE FROM entries WHERE key = ?", (_key(entry),))
    for entry in put:
        upsert = "INSERT INTO entries VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json"
        connection.execute(upsert, (_key(entry), codec.encode(entry)))


def _key(entry: Entry) -> str:
    parts = entry.key if isinstance(entry.key, tuple) else (entry.key,)
    return " ".join((family(entry).__name__, *map(str, parts)))
