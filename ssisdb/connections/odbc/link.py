"""Runs statements and transactions on a pyodbc connection."""

import re
import threading
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from ssisdb.connections.batches import code_only
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import (
    LOGIN_SECONDS,
    Argument,
    Block,
    ConnectError,
    ConnectionFailure,
    DatabaseError,
    Field,
    Isolation,
    Link,
    LoadOptions,
    Outcomes,
    Parameter,
    Reply,
    Rows,
)
from ssisdb.connections.odbc import exact_times
from ssisdb.connections.odbc.values import bindable_column, bound, fields_of, refuse_outputs
from ssisdb.connections.statement import Statement, parse_statement
from ssisdb.errors import SettingNeeded

if TYPE_CHECKING:
    import polars as pl

try:
    import pyodbc
except ImportError as missing:
    raise SettingNeeded(
        "program", "unixODBC", f"ODBC needs the package unixodbc to be installed ({missing})."
    ) from None

pyodbc.pooling = False  # The driver manager's pool would hand on sessions without resetting them.

_BLOCK_ROWS = 20_000
_ALL_ROWS = 2**31 - 1
_MAX_PARAMETERS = 999  # the least that a common database allows in one statement
_TRANSACTION_STATEMENT = re.compile(
    r"\b(begin\s+(?:tran|transaction|work|isolation)\b|begin\s*(?:;|$)|start\s+transaction\b)"
    r"|\b(?:commit|rollback)\b(?!\s+(?:to|drop|delete|preserve)\b)",
    re.IGNORECASE,
)
_PLAIN_STATEMENTS = ("select", "insert", "update", "delete", "merge", "with", "truncate")
_SESSION_WORDS = frozenset({"temp", "temporary", "set_config"})
_ISOLATION = {
    Isolation.READ_UNCOMMITTED: pyodbc.SQL_TXN_READ_UNCOMMITTED,
    Isolation.READ_COMMITTED: pyodbc.SQL_TXN_READ_COMMITTED,
    Isolation.REPEATABLE_READ: pyodbc.SQL_TXN_REPEATABLE_READ,
    Isolation.SERIALIZABLE: pyodbc.SQL_TXN_SERIALIZABLE,
}


class OdbcLink(Link):
    def __init__(self, options: ConnectionString) -> None:
        name = options.get("dsn") or options.get("driver", "").strip("{}")
        try:
            self._connection = pyodbc.connect(options.text(), autocommit=True, timeout=LOGIN_SECONDS)
        except pyodbc.Error as error:
            if error.args[0] == "IM002" or "Can't open lib" in str(error):
                raise ConnectError(
                    f"There is no ODBC driver or DSN named {name} on this machine. Install it, or name one of "
                    f"{pyodbc.drivers()} with --map-server."
                ) from None
            raise ConnectError(f"Cannot connect through {name}: {_text(error)}") from None
        self._quote = self._connection.getinfo(pyodbc.SQL_IDENTIFIER_QUOTE_CHAR).strip() or '"'
        self._product = self._connection.getinfo(pyodbc.SQL_DBMS_NAME).lower()
        self._is_sql_server = "sql server" in self._product
        if self._is_sql_server:
            exact_times.read_offsets(self._connection)
        self._open_transaction = False
        self._begun_in_sql = False  # ODBC cannot be asked, so the SQL is watched.
        self._stateful = False

    @property
    def in_transaction(self) -> bool:
        return self._open_transaction or self._begun_in_sql

    def execute(self, statement: Statement, parameters: Sequence[Parameter] = (), keep: int | None = None) -> Reply:
        with self._cursor(statement) as cursor:
            self._execute(cursor, *bound(statement, parameters))
            for found in _TRANSACTION_STATEMENT.finditer(code_only(statement.text)):
                self._begun_in_sql = found[1] is not None
            return self._reply(cursor, keep)

    def call(self, procedure: str, parameters: Sequence[Parameter] = (), keep: int | None = None) -> Reply:
        name = self.name(procedure)
        unnamed = [Parameter(parameter.type, parameter.value, output=parameter.output) for parameter in parameters]
        return self.execute(parse_statement(f"{{call {name}({', '.join('?' * len(unnamed))})}}"), unnamed, keep)

    def read(self, statement: Statement, parameters: Sequence[Parameter] = ()) -> Generator[Block, None, None]:
        from ssisdb.connections.blocks import block_of

        with self._cursor(statement) as cursor:
            self._execute(cursor, *bound(statement, parameters))
            while not cursor.description:
                if not self._wait(cursor, cursor.nextset):
                    return
            fields = fields_of(cursor)
            yield block_of(fields, [])
            while rows := self._fetch(cursor, _BLOCK_ROWS):
                self.cancellation.check()
                yield block_of(fields, rows)
            if self._wait(cursor, cursor.nextset):
                self._reply(cursor, keep=0)

    def execute_each(self, statement: Statement, arguments: Sequence[Argument], runs: int, *, stop: bool) -> Outcomes:
        refuse_outputs(arguments)
        statement.require_markers(len(arguments))
        columns = [bindable_column(argument.values, argument.type) for argument in arguments]
        outcomes = Outcomes()
        with self._cursor(statement) as cursor:
            for run in range(runs):
                self.cancellation.check()
                try:
                    self._execute(cursor, statement.text, [column[run] for column in columns])
                    if (first := self._reply(cursor, keep=1).first) and first.rows:
                        outcomes.fields, outcomes.first_rows[run] = first.fields, first.rows[0]
                except pyodbc.Error as error:
                    outcomes.errors[run] = self._refusal(error)
                    if stop:
                        break
        return outcomes

    def loader(self, table: str, block: Block, options: LoadOptions) -> Callable[[int, int], None]:
        """Other databases have no bulk options: constraints and triggers apply, and NULL stays NULL."""
        columns = [
            bindable_column(values, field.type) for field, values in zip(block.fields, block.columns, strict=True)
        ]
        rows = list(zip(*columns, strict=True))
        insert = f"INSERT INTO {table} ({', '.join(self.quote(field.name) for field in block.fields)}) VALUES "
        markers = f"({', '.join('?' * len(columns))})"
        together = 1 if "oracle" in self._product else max(_MAX_PARAMETERS // len(columns), 1)

        def load(start: int, length: int) -> None:
            with self._atomic(), self._cursor() as cursor:
                for at in range(start, start + length, together):
                    self.cancellation.check()
                    some = rows[at : min(at + together, start + length)]
                    sql = insert + ", ".join([markers] * len(some))
                    self._execute(cursor, sql, [value for row in some for value in row])

        return load

    @property
    def survives_failed_load(self) -> bool:
        return not self.in_transaction

    def loads_like_inserts(self, table: str, *, defaulted: Collection[str] = ()) -> bool:
        return True

    @property
    def has_load_options(self) -> bool:
        return False

    def out_of_range(self, field: Field, values: "pl.Series") -> None:
        return None

    def quote(self, *parts: str) -> str:
        return ".".join(self._quote + part.replace(self._quote, self._quote * 2) + self._quote for part in parts)

    def name(self, text: str) -> str:
        # Quotes would stop the database from folding the case of a plain name.
        plain = all(part.isidentifier() for part in text.strip().split("."))
        return text.strip() if plain else super().name(text)

    def begin(self, isolation: Isolation = Isolation.UNSPECIFIED) -> None:
        with self._translated():
            if isolation in _ISOLATION:
                self._connection.set_attr(pyodbc.SQL_ATTR_TXN_ISOLATION, _ISOLATION[isolation])
            self._connection.autocommit = False
        self._open_transaction = True

    def commit(self) -> None:
        with self._translated():
            self._connection.commit()
            self._connection.autocommit = True
        self._open_transaction = False

    def rollback(self) -> None:
        self._open_transaction = False
        try:
            if self._begun_in_sql:
                self._begun_in_sql = False
                self._connection.execute("ROLLBACK")
            self._connection.rollback()
            self._connection.autocommit = True
        except pyodbc.Error:
            self.close()

    def reset(self) -> None:
        # ODBC has no general reset, so a session is used again only if it ran nothing but plain queries and changes.
        self.reusable = self.reusable and not self._stateful

    def alive(self) -> bool:
        return not self.lost

    def close(self) -> None:
        self.lost, self.reusable = True, False
        self._open_transaction = self._begun_in_sql = False
        with suppress(pyodbc.Error):
            self._connection.close()

    @contextmanager
    def _atomic(self) -> Iterator[None]:
        """Inside an open transaction, a failure ends that transaction: there is no general savepoint."""
        own = not self.in_transaction
        if own:
            self.begin()
        try:
            yield
        except BaseException:
            self.rollback()
            raise
        if own:
            self.commit()

    @contextmanager
    def _cursor(self, statement: Statement | None = None) -> Iterator[Any]:
        if statement and (statement.first_word not in _PLAIN_STATEMENTS or statement.words & _SESSION_WORDS):
            self._stateful = True
        if statement and ";" in code_only(statement.text).rstrip("; \t\r\n"):
            self._stateful = True
        if self.lost:
            raise ConnectionFailure("The connection was lost earlier, with its session.")
        with (
            self._translated(),
            closing(self._connection.cursor()) as cursor,
            self.cancellation.interrupting(cursor.cancel),
        ):
            yield cursor

    def _execute(self, cursor: Any, sql: str, values: Sequence[object]) -> None:
        self._wait(cursor, cursor.execute, sql, exact_times.bind(cursor, values) if self._is_sql_server else values)

    def _fetch(self, cursor: Any, count: int) -> Any:
        with exact_times.fetching(self._connection) if self._is_sql_server else nullcontext():
            return self._wait(cursor, cursor.fetchmany, count)

    def _reply(self, cursor: Any, keep: int | None) -> Reply:
        """Go through every row of every result: a driver drops an error with the rows that were not fetched."""
        reply = Reply()
        while True:
            if cursor.description and reply.first is None:
                rows = self._fetch(cursor, _ALL_ROWS if keep is None else keep)
                reply.first = Rows(fields_of(cursor), [tuple(row) for row in rows])
            elif cursor.rowcount >= 0:
                reply.rows_affected = cursor.rowcount
            if cursor.description:
                self._wait(cursor, cursor.skip, _ALL_ROWS)
            if not self._wait(cursor, cursor.nextset):
                return reply

    def _wait(self, cursor: Any, call: Callable[..., Any], *arguments: object) -> Any:
        """Make a call that waits for the server. pyodbc's own timeout needs an attribute that many drivers lack."""
        if not self.timeout:
            return call(*arguments)
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            with suppress(pyodbc.Error):
                cursor.cancel()

        timer = threading.Timer(self.timeout, expire)
        timer.start()
        try:
            return call(*arguments)
        except pyodbc.Error:
            if expired.is_set():
                raise ConnectionFailure(
                    f"Query timeout expired: the server gave no answer in {self.timeout} s."
                ) from None
            raise
        finally:
            timer.cancel()
            timer.join()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except pyodbc.Error as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> DatabaseError:
        """Raises what is worse than a refused statement."""
        self.cancellation.check()
        state = _state_and_message(error)[0]
        if state.startswith(("08", "57P")):
            self.close()
            raise ConnectionFailure(f"The connection was lost: {_text(error)}") from None
        if state in ("HYT00", "57014"):
            raise ConnectionFailure(f"Query timeout expired: {_text(error)}") from None
        if state.startswith("40") and self.in_transaction:
            self.close()  # The server rolled the transaction back.
        return DatabaseError(_text(error), integrity=state.startswith("23"), of_data=state.startswith(("22", "P0")))


def _state_and_message(error: Exception) -> tuple[str, str]:
    """pyodbc gives a driver's error in this order, and one of its own in the other."""
    first, last = str(error.args[0]), str(error.args[-1])
    return (first, last) if re.fullmatch("[0-9A-Z]{5}", first) else (last, first)


def _text(error: Exception) -> str:
    message = _state_and_message(error)[1]
    text = re.sub(r"^(\[[^\]]*\] ?)+|;\s*Error while .*$| \(-?\d+\) \(SQL\w+\)", "", message, flags=re.DOTALL)
    return " ".join(text.split()).rstrip(".") + "."
