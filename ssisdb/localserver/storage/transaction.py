"""A session's transaction over the databases that it writes, with savepoints and atomic statements."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from functools import cached_property

from ssisdb.localserver.catalog import Catalog, Entry
from ssisdb.localserver.environment import Connection
from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.records import SERVER
from ssisdb.localserver.schema import VARIABLES, Table
from ssisdb.localserver.storage.database import Database, save_entries
from ssisdb.localserver.storage.folder import Folder
from ssisdb.localserver.storage.joint_commit import joint_commit
from ssisdb.localserver.storage.locks import Deadlock, Locker, Locks, LockTimeout

_STEPS_BETWEEN_CANCEL_CHECKS = 50_000


class Store:
    """One session's way into one database."""

    def __init__(self, database: Database, locker: Locker) -> None:
        self.database = database
        self._locker = locker
        self.pending: Catalog | None = None  # with this transaction's DDL
        self.locked = False
        self.kept = False  # locked for the sake of a read, until the transaction ends
        self.writing = False
        self.changed: set[str] = set()  # the storage of the tables that it has written
        self.snapshot: tuple[int, set[str]] | None = None  # the count of commits that it sees, and the tables read
        # Interrupting a write would make SQLite roll the whole transaction back, so only reads may be.
        self.interruptible = True

    @cached_property
    def connection(self) -> Connection:
        connection = self.database.connect()
        cancelled = self._locker.cancelled
        connection.set_progress_handler(lambda: self.interruptible and cancelled.is_set(), _STEPS_BETWEEN_CANCEL_CHECKS)
        return connection

    def close(self) -> None:
        if connection := vars(self).pop("connection", None):
            connection.close(force=True)

    def __enter__(self) -> "Store":
        self.interruptible = False
        return self

    def __exit__(self, *_: object) -> None:
        self.interruptible = True

    def run(self, sql: str) -> None:
        self.interruptible = False
        try:
            self.connection.execute(sql)
        finally:
            self.interruptible = True

    def end_snapshot(self) -> None:
        if self.snapshot:
            self.snapshot = None
            self.run("ROLLBACK")

    @property
    def catalog(self) -> Catalog:
        return self.pending or self.database.catalog


class Mark:
    """A point to roll back to: a savepoint, or the start of a statement. Stores join it as they are written."""

    __slots__ = ("depth", "name", "stores", "undo", "variables")

    def __init__(self, name: str | None, depth: int, undo: int) -> None:
        self.depth = depth
        self.name = name
        self.undo = undo
        # SQLite's savepoint ("" if the store's own transaction began later), and the pending catalog.
        self.stores: dict[Store, tuple[str, Catalog | None]] = {}
        self.variables: Store | None = None


class Transaction:
    def __init__(self, folder: Folder, locks: Locks, locker: Locker, sync_others: Callable[[Database], None]) -> None:
        self.count = 0
        self.name: str | None = None
        self.doomed = False
        self.lock_seconds: float | None = None
        self.application_locks: list[tuple[Hashable, str]] = []
        self._sync_others = sync_others
        self._folder = folder
        self._locks = locks
        self._locker = locker
        self._stores: list[Store] = []
        self._marks: list[Mark] = []
        self._statements: list[Mark] = []
        self._undo: list[Callable[[], None]] = []
        self._endings: list[Callable[[], None]] = []

    @property
    def in_statement(self) -> bool:
        return bool(self._statements)

    def lock(self, store: Store, *, keep: bool = False) -> None:
        if not store.locked:
            if store.database.id == VARIABLES:
                return
            if store.database.path:
                self._wait_for(store.database)
            store.locked = True
            self._stores.append(store)
            if store.snapshot:
                self._leave_snapshot(store, *store.snapshot)
        store.kept |= keep

    def read_snapshot(self, store: Store, table: Table) -> None:
        """Keep the database's present state for the rest of the transaction, without a lock."""
        if store.locked:
            store.kept = True
            return
        if store.snapshot is None:
            store.snapshot = store.database.commits, set()
            store.run("BEGIN; SELECT 1 FROM counters WHERE 0")
            self.on_end(store.end_snapshot)
        store.snapshot[1].add(table.storage)

    def _leave_snapshot(self, store: Store, commits: int, read: set[str]) -> None:
        """A writer needs the latest state. If what it has read is unchanged, it might as well have begun now."""
        store.end_snapshot()
        store.kept = True
        if any(store.database.last_changes.get(table, 0) > commits for table in read):
            self._finish(commit=False)
            message = (
                "Snapshot isolation transaction aborted due to update conflict. Another transaction has changed a "
                "table that this one has read. Retry the transaction or change the isolation level."
            )
            raise SqlError(3960, message, state=2, ends=Ends.TRANSACTION)

    def _wait_for(self, database: Database) -> None:
        try:
            self._locks.acquire(self._locker, database, seconds=self.lock_seconds)
        except LockTimeout:
            raise SqlError(1222, "Lock request time out period exceeded.", state=45) from None
        except Deadlock:
            self._finish(commit=False)
            message = (
                f"Transaction (Process ID {self._locker.id}) was deadlocked on lock resources with another process "
                "and has been chosen as the deadlock victim. Rerun the transaction."
            )
            raise SqlError(1205, message, severity=13, state=51, ends=Ends.TRANSACTION) from None

    def write(self, store: Store) -> Store:
        """Make `store` ready for the running statement to change."""
        if store.database.id == VARIABLES:
            if self._statements and not self._statements[-1].variables:
                store.run("SAVEPOINT statement")
                self._statements[-1].variables = store
            return store
        self.refuse_if_doomed()
        began = not store.writing
        if began:
            self.lock(store)
            store.run("BEGIN IMMEDIATE")
            store.writing = True
        joined = len(self._marks)
        while joined and store not in self._marks[joined - 1].stores:
            joined -= 1
        for mark in self._marks[joined:]:
            if not began:
                store.run(f"SAVEPOINT s{mark.depth}")
            mark.stores[store] = ("" if began else f"s{mark.depth}", store.pending)
        return store

    def refuse_if_doomed(self) -> None:
        if self.doomed:
            message = (
                "The current transaction cannot be committed and cannot support operations that write to the log "
                "file. Roll back the transaction."
            )
            raise SqlError(3930, message, ends=Ends.BATCH)

    def change(self, store: Store, put: Sequence[Entry] = (), remove: Sequence[Entry] = ()) -> None:
        with self.write(store):
            if store.database.path:
                save_entries(store.connection, put, remove)
        store.pending = store.catalog.changed(put, remove)

    def on_rollback(self, undo: Callable[[], None]) -> None:
        self._undo.append(undo)

    def on_end(self, action: Callable[[], None]) -> None:
        self._endings.append(action)

    def __enter__(self) -> None:
        """Start an atomic statement. Outside a transaction, its end commits."""
        mark = Mark(None, len(self._marks), len(self._undo))
        self._marks.append(mark)
        self._statements.append(mark)

    def __exit__(self, failure: object, *_: object) -> None:
        mark = self._statements.pop()
        if mark.variables:
            mark.variables.run("ROLLBACK TO statement; RELEASE statement" if failure else "RELEASE statement")
        if mark.depth < len(self._marks) and self._marks[mark.depth] is mark:  # else a ROLLBACK came inside it
            if failure:
                self._return_to(mark)
            self._release(mark)
        if not self._statements:
            self._settle()

    def _settle(self) -> None:
        if not self.count:
            self._finish(commit=True)
            return
        # A statement that changed nothing holds up nobody.
        for store in [store for store in self._stores if not store.writing and not store.kept]:
            self._unlock(store)

    def settle(self) -> None:
        """Let go of what a read locked, unless a transaction or a statement is still open."""
        if not self._statements:
            self._settle()

    def save(self, name: str) -> None:
        self._marks.append(Mark(name, len(self._marks), len(self._undo)))

    def rollback_to(self, name: str) -> bool:
        mark = next((mark for mark in reversed(self._marks) if mark.name == name), None)
        if mark:
            self._return_to(mark)
            self._release(mark)  # a savepoint serves once
        return mark is not None

    def _release(self, mark: Mark) -> None:
        for store, (savepoint, _) in mark.stores.items():
            if savepoint:
                store.run(f"RELEASE {savepoint}")
        del self._marks[mark.depth :]

    def _return_to(self, mark: Mark) -> None:
        del self._marks[mark.depth + 1 :]
        for store, (savepoint, pending) in list(mark.stores.items()):
            store.pending = pending
            if savepoint and store.connection.in_transaction:
                store.run(f"ROLLBACK TO {savepoint}")
                continue
            if savepoint:
                self.doomed = True  # SQLite gave up its transaction, as it does when the disk is full
            if store.connection.in_transaction:
                store.run("ROLLBACK")
            store.writing = False
            for each in self._marks:
                each.stores.pop(store, None)
        while len(self._undo) > mark.undo:
            self._undo.pop()()

    def commit(self) -> None:
        self.count = 0
        self._finish(commit=True)

    def rollback(self) -> None:
        self.count = 0
        self.doomed = False
        self._finish(commit=False)

    def _finish(self, *, commit: bool) -> None:
        self._marks.clear()
        try:
            if commit:
                self._commit_all([store for store in self._stores if store.writing])
                self._undo.clear()
        finally:
            while self._undo:
                self._undo.pop()()
            while self._stores:
                store = self._stores[-1]
                if store.writing and store.connection.in_transaction:
                    store.run("ROLLBACK")
                self._unlock(store)
            while self._endings:
                self._endings.pop()()
            while self.application_locks:
                self._locks.release(self._locker, *self.application_locks.pop())

    def _commit_all(self, stores: Sequence[Store]) -> None:
        durable = {store.database: store.connection for store in stores if store.database.is_durable}
        with joint_commit(self._folder, durable) if len(durable) > 1 else nullcontext():
            for store in stores:
                self._commit(store)

    def _commit(self, store: Store) -> None:
        database = store.database
        if database.is_durable:
            self._sync_others(database)  # a power cut must not keep this commit and lose one that came before
        database.commits_begun = database.commits + 1
        with store:
            database.save_counters(store.connection)
            store.connection.execute("COMMIT")
        database.unsaved.clear()
        database.catalog = store.catalog
        database.commits += 1
        for table in store.changed if database.path else ():
            database.last_changes[table] = database.commits
        store.writing = False
        if database.id == SERVER:  # a dropped database's files go next
            database.sync()

    def _unlock(self, store: Store) -> None:
        store.pending = None
        store.changed.clear()
        store.database.active_rowversion = None
        store.locked = store.kept = store.writing = False
        self._stores.remove(store)
        if store.database.path:
            self._locks.release(self._locker, store.database)
