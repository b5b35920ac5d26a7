"""A borrowed database connection, which other tasks may hold too."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager

from ssisdb.cancellation import Cancellation
from ssisdb.connections.link import Block, Link, Parameter, Reply
from ssisdb.connections.statement import Statement, parse_statement

_TICK_SECONDS = 0.1


class Database:
    """With RetainSameConnection or in a transaction, several of these share a link and take turns on it."""

    def __init__(
        self,
        link: Link,
        cancellation: Cancellation,
        *,
        turn: "threading.RLock | None" = None,
        entering: Callable[[bool], None] | None = None,
        clear_idle: Callable[[], None] | None = None,
    ) -> None:
        self.link = link  # Use it only inside `use`.
        self.cancellation = cancellation
        self.timeout = 0
        self._turn = turn
        self._entering = entering
        self._clear_idle = clear_idle

    @property
    def shared(self) -> bool:
        return self._turn is not None

    @contextmanager
    def use(self, *, writes: bool) -> Iterator[Link]:
        """Have the link alone. Never wait for another task or component inside the block if it is shared."""
        turn = self._turn
        while turn and not turn.acquire(timeout=_TICK_SECONDS):
            self.cancellation.check()
        try:
            self.link.cancellation, self.link.timeout = self.cancellation, self.timeout
            if self._entering:
                self._entering(writes)
            yield self.link
        finally:
            if turn:
                turn.release()

    def execute(self, sql: str | Statement, parameters: Sequence[object] = (), keep: int | None = None) -> Reply:
        """Run one batch, with a Parameter or a plain value for each `?`. At most `keep` rows are returned."""
        bound = [value if isinstance(value, Parameter) else Parameter.of(value) for value in parameters]
        statement = parse_statement(sql) if isinstance(sql, str) else sql
        if statement.needs_database_alone and self._clear_idle:
            self._clear_idle()
        with self.use(writes=statement.may_write) as link:
            return link.execute(statement, bound, keep)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[tuple[object, ...]]:
        first = self.execute(sql, parameters).first
        return first.rows if first else []

    def call(self, procedure: str, parameters: Sequence[Parameter] = (), keep: int | None = None) -> Reply:
        with self.use(writes=True) as link:
            return link.call(procedure, parameters, keep)

    def read(
        self, sql: str, parameters: Sequence[Parameter] = (), *, spool: bool = False
    ) -> Generator[Block, None, None]:
        """Stream a query's rows, starting with a block of none.

        With `spool` all are read before the first is given. So they are on a shared link, which their taker may need.
        """
        statement = parse_statement(sql)
        # A procedure that a source calls is taken to read; refusing it would rule out most sources on a second server.
        writes = statement.may_write and statement.first_word not in ("exec", "execute")
        if not (spool or self.shared):
            with self.use(writes=writes) as link, closing(link.read(statement, parameters)) as blocks:
                yield from blocks
            return
        from ssisdb.connections.blocks import BlockSpool

        with closing(BlockSpool(self.cancellation)) as held:
            with self.use(writes=writes) as link, closing(link.read(statement, parameters)) as blocks:
                for block in blocks:
                    held.push(block)
            yield from held.drain()
