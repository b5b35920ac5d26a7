"""The database connections of one execution: pooled, retained, or held by a transaction."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ssisdb.cancellation import Cancellation
from ssisdb.connections.database import Database
from ssisdb.connections.link import ConnectError, Isolation, Link
from ssisdb.connections.manager import ConnectionManager
from ssisdb.connections.servers import Target
from ssisdb.connections.statement import parse_statement
from ssisdb.errors import SsisError

INCOMPATIBLE_TRANSACTION = 0xC001A004
_MAX_IDLE = 16  # A loop over a thousand servers must not keep a socket for each.


@dataclass
class _Shared:
    link: Link
    target: Target
    turn: threading.RLock = field(default_factory=threading.RLock)
    retained: bool = False
    transaction: "Transaction | None" = None
    user: object = None  # who had it last


class Pool:
    def __init__(self, cancellation: Cancellation, workstation: str = "") -> None:
        """`workstation` is what HOST_NAME() gives on the server, unless a connection string sets it."""
        self.cancellation = cancellation
        self._workstation = workstation
        self._lock = threading.Lock()
        self._idle: list[tuple[Target, Link]] = []
        self._retained: dict[ConnectionManager, _Shared] = {}
        self._opening: defaultdict[ConnectionManager, threading.Lock] = defaultdict(threading.Lock)

    @contextmanager
    def borrow(self, manager: ConnectionManager, transaction: "Transaction | None" = None) -> Iterator[Database]:
        properties = manager.properties
        retained = self._retained.get(manager)
        if retained is None and properties.flag("RetainSameConnection"):
            retained = self._retain(manager)
        if transaction:
            yield transaction.join(manager, retained.target if retained else manager.target(properties), retained)
        elif retained:
            yield Database(
                retained.link,
                self.cancellation,
                turn=retained.turn,
                entering=lambda writes: _refuse_if_enlisted(manager, retained),
                clear_idle=self._clear_idle,
            )
        else:
            target = manager.target(properties)
            link = self.take(manager, target)
            try:
                yield Database(link, self.cancellation, clear_idle=self._clear_idle)
            finally:
                self._give_back(target, link)

    def begin(self, isolation_level: int = Isolation.SERIALIZABLE) -> "Transaction":
        try:
            return Transaction(self, Isolation(isolation_level))
        except ValueError:
            raise SsisError(f"The property IsolationLevel cannot be {isolation_level}.", 0xC0017004) from None

    def require_committed(self, managers: Iterable[ConnectionManager]) -> None:
        """Call before their package succeeds: closing would roll back what its SQL left open."""
        for manager in managers:
            shared = self._retained.get(manager)
            if shared and not shared.transaction and shared.link.in_transaction:
                raise SsisError(
                    f'The package ends with a transaction open on "{manager.name}", so its work is rolled back. '
                    "Add a task that commits it."
                )

    def release(self, managers: Iterable[ConnectionManager]) -> None:
        """Let go of the retained connections of a package that has ended."""
        for manager in managers:
            self._opening.pop(manager, None)
            if shared := self._retained.pop(manager, None):
                with shared.turn:
                    shared.retained = False  # A caller's transaction closes it when that ends.
                    if not shared.transaction:
                        shared.link.close()

    def close(self) -> None:
        self._clear_idle()
        while self._retained:
            self._retained.popitem()[1].link.close()

    def take(self, manager: ConnectionManager, target: Target) -> Link:
        """An idle link to the target, or else a new one."""
        self.cancellation.check()
        while link := self._take_idle(target):
            if link.alive():
                return link
            link.close()
        try:
            return _open(target, self._workstation)
        except ConnectError as error:
            raise ConnectError(f'Connection manager "{manager.name}": {error}', error.number) from None

    def _take_idle(self, target: Target) -> Link | None:
        with self._lock:
            for at in reversed(range(len(self._idle))):
                if self._idle[at][0] == target:
                    return self._idle.pop(at)[1]
        return None

    def _give_back(self, target: Target, link: Link) -> None:
        if link.in_transaction:
            link.rollback()
        link.reset()
        if not link.reusable:
            link.close()
            return
        with self._lock:
            self._idle.append((target, link))
            if len(self._idle) > _MAX_IDLE:
                self._idle.pop(0)[1].close()

    def _retain(self, manager: ConnectionManager) -> _Shared:
        with self._lock:
            opening = self._opening[manager]
        with opening:
            if manager not in self._retained:
                target = manager.target()
                self._retained[manager] = _Shared(self.take(manager, target), target, retained=True)
            return self._retained[manager]

    def _clear_idle(self) -> None:
        """An idle connection would keep a package from dropping or restoring its database."""
        with self._lock:
            idle, self._idle = self._idle, []
        for _, link in idle:
            link.close()


def _open(target: Target, workstation: str) -> Link:
    if target.odbc:
        from ssisdb.connections.odbc.link import OdbcLink

        return OdbcLink(target.options)
    from ssisdb.connections.sqlserver.link import SqlServerLink

    return SqlServerLink(target.options.updated({"WSID": target.options.get("workstation id") or workstation}))


def _refuse_if_enlisted(manager: ConnectionManager, shared: _Shared) -> None:
    if shared.transaction:
        raise SsisError(
            f'The retained connection "{manager.name}" is in a transaction that this task is not part of. '
            "Give the task a connection manager of its own.",
            INCOMPATIBLE_TRANSACTION,
        )


class Transaction:
    """A container's transaction: one connection for each server and login, of which only one may write.

    There is no distributed commit, so two writers could end with one committed and the other not.
    """

    def __init__(self, pool: Pool, isolation: Isolation) -> None:
        self._pool = pool
        self._isolation = isolation
        self._lock = threading.Lock()
        self._claiming = threading.Lock()
        self._members: dict[tuple[str, ...], _Shared] = {}
        self._writer: tuple[_Shared, str] | None = None

    def join(self, manager: ConnectionManager, target: Target, retained: _Shared | None) -> Database:
        with self._lock:
            shared = self._members.get(target.login) or self._enlist(manager, target, retained)
        user = object() if retained is not shared else manager
        database = target.options.get("database") if not target.odbc else None

        def entering(writes: bool) -> None:
            self._require_open(shared)
            if writes:
                self._claim(shared, manager.name)
            if shared.user is not user and database and database.lower() != shared.link.database.lower():
                shared.link.execute(parse_statement(f"USE {shared.link.quote(database)}"))
            shared.user = user

        return Database(shared.link, self._pool.cancellation, turn=shared.turn, entering=entering)

    def commit(self) -> None:
        try:
            # The writer goes last, so that any failure leaves nothing committed.
            for shared in sorted(self._members.values(), key=lambda one: bool(self._writer and one is self._writer[0])):
                with shared.turn:
                    self._require_open(shared)
                    shared.link.cancellation, shared.link.timeout = Cancellation(), 0
                    shared.link.commit()
                    if shared.link.in_transaction:
                        raise SsisError("A task began a transaction and left it open, so everything was rolled back.")
        finally:
            self.rollback()

    def rollback(self) -> None:
        while self._members:
            shared = self._members.popitem()[1]
            with shared.turn:
                if shared.link.in_transaction:
                    shared.link.rollback()
                shared.transaction = None
                if not shared.retained:
                    shared.link.close()

    def _enlist(self, manager: ConnectionManager, target: Target, retained: _Shared | None) -> _Shared:
        shared = retained or _Shared(self._pool.take(manager, target), target)
        with shared.turn:
            _refuse_if_enlisted(manager, shared)
            shared.link.cancellation, shared.link.timeout = self._pool.cancellation, 0
            try:
                shared.link.begin(self._isolation)
            except BaseException:
                if not shared.retained:
                    shared.link.close()
                raise
            shared.transaction = self
        self._members[target.login] = shared
        return shared

    def _claim(self, shared: _Shared, name: str) -> None:
        with self._claiming:
            self._writer = self._writer or (shared, name)
        if self._writer[0] is not shared:
            raise SsisError(
                f'This transaction has written through "{self._writer[1]}", and cannot also write through "{name}", '
                "which is another server or login. A distributed transaction is not supported: use one login, or "
                "set TransactionOption to NotSupported on one of the tasks.",
                INCOMPATIBLE_TRANSACTION,
            )

    def _require_open(self, shared: _Shared) -> None:
        # Otherwise later statements would commit one by one.
        if shared.link.lost or not shared.link.in_transaction:
            raise SsisError(
                "The container's transaction has already ended, by an error or by a task's own ROLLBACK or COMMIT.",
                INCOMPATIBLE_TRANSACTION,
            )
