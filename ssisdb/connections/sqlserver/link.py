"""Sends batches and procedure calls to SQL Server, and keeps the connection usable when one is cut short."""

import select
import struct
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ssisdb.cancellation import Cancellation
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import (
    Argument,
    Block,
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
from ssisdb.connections.login import log_in
from ssisdb.connections.sqlserver.calls import procedure_call, statement_call
from ssisdb.connections.sqlserver.response import Environment, Response, Token, declared
from ssisdb.connections.sqlserver.stream import BATCH, BULK, RPC, Stream
from ssisdb.connections.sqlserver.wire_types import wire_type_for
from ssisdb.connections.statement import Statement, bracketed, name_parts, parse_statement
from ssisdb.errors import SsisError

if TYPE_CHECKING:
    import polars as pl

_HEADERS_START = struct.pack("<IIH", 22, 18, 2)  # ALL_HEADERS, holding the transaction's descriptor
_ONE_REQUEST = struct.pack("<I", 1)
_LATIN1_GENERAL = bytes.fromhex("0904d00034")
_ROLLBACK_SECONDS = 600
_TRANSACTION_WORDS = ("tran", "transaction")
_PLAIN_TABLE = """SELECT 1 WHERE OBJECT_ID(@name, 'U') IS NOT NULL
AND NOT EXISTS (SELECT * FROM sys.triggers WHERE parent_id = OBJECT_ID(@name))"""
_NO_HISTORY_OR_CASCADE = """
AND NOT EXISTS (SELECT * FROM sys.columns WHERE object_id = OBJECT_ID(@name) AND generated_always_type <> 0)
AND NOT EXISTS (SELECT * FROM sys.foreign_keys
    WHERE referenced_object_id = OBJECT_ID(@name) AND delete_referential_action + update_referential_action > 0)"""
_NO_KEY_TO_ITSELF = """
AND NOT EXISTS (SELECT * FROM sys.foreign_keys
    WHERE parent_object_id = OBJECT_ID(@name) AND referenced_object_id = parent_object_id)"""
_WITH_DEFAULTS = """SELECT name FROM sys.columns
WHERE object_id = OBJECT_ID(@name) AND is_nullable = 1 AND default_object_id <> 0"""
_COLUMN_MARKS = "SELECT name, is_identity, is_computed FROM sys.columns WHERE object_id = OBJECT_ID(@name)"
_ISOLATION = {
    Isolation.CHAOS: "READ UNCOMMITTED",
    Isolation.READ_UNCOMMITTED: "READ UNCOMMITTED",
    Isolation.READ_COMMITTED: "READ COMMITTED",
    Isolation.REPEATABLE_READ: "REPEATABLE READ",
    Isolation.SERIALIZABLE: "SERIALIZABLE",
    Isolation.SNAPSHOT: "SNAPSHOT",
}


class SqlServerLink(Link):
    joins_values = True

    def __init__(self, options: ConnectionString) -> None:
        tds = log_in(options)
        self._address = options.address
        self.stream = Stream(tds.sock, tds.main_session._writer.bufsize, self._waiting)
        self.environment = Environment(
            tds.env.database or "", tds.collation.pack() if tds.collation else _LATIN1_GENERAL
        )
        self._database_at_login = self.environment.database
        self._reset_due = False
        # Babelfish does not tell when SQL begins or ends a transaction, so it is asked when one may be open.
        self._counted: bool | None = False
        self.database = self.environment.database

    @property
    def in_transaction(self) -> bool:
        if self.environment.tells_transactions or self.lost:
            return any(self.environment.transaction)
        if self._counted is None:
            self._counted = self._count_transactions() > 0
        return self._counted

    def execute(self, statement: Statement, parameters: Sequence[Parameter] = (), keep: int | None = None) -> Reply:
        return self.reply(*self._request_for(statement, parameters), keep)

    def call(self, procedure: str, parameters: Sequence[Parameter] = (), keep: int | None = None) -> Reply:
        return self.reply(RPC, procedure_call(self.name(procedure), parameters, self.environment.collation), keep)

    def read(self, statement: Statement, parameters: Sequence[Parameter] = ()) -> Generator[Block, None, None]:
        return self._blocks(*self._request_for(statement, parameters))

    def read_for_all(self, statement: Statement, arguments: Sequence[Argument]) -> Generator[Block, None, None]:
        from ssisdb.connections.sqlserver.repeating import request_for_all

        return self._blocks(RPC, request_for_all(self, statement, arguments))

    def execute_each(self, statement: Statement, arguments: Sequence[Argument], runs: int, *, stop: bool) -> Outcomes:
        from ssisdb.connections.sqlserver.repeating import execute_each

        return execute_each(self, statement, arguments, runs, stop)

    def loader(self, table: str, block: Block, options: LoadOptions) -> Callable[[int, int], None]:
        from ssisdb.connections.sqlserver.bulk import BulkRows

        return BulkRows(self, table, block, options).load

    @property
    def survives_failed_load(self) -> bool:
        # Babelfish 4 keeps the rows of a refused load, duplicate keys and all, unless its connection ends.
        return not self.is_babelfish

    @property
    def has_load_options(self) -> bool:
        return True

    @cached_property
    def is_babelfish(self) -> bool:
        return "Babelfish" in str(self._rows("SELECT @@VERSION")[0][0])

    def describe(self, table: str) -> Sequence[Field]:
        first = self.run(f"SELECT TOP 0 * FROM {table}").first
        fields = first.fields if first else ()
        if not self.is_babelfish:
            return fields
        # Its results mark no column as identity or computed.
        marks = {name: {"identity": a, "generated": b} for name, a, b in self._rows(_COLUMN_MARKS, table)}
        return [replace(field, **marks.get(field.name, {})) for field in fields]

    def loads_like_inserts(self, table: str, *, defaulted: Collection[str] = ()) -> bool:
        if name_parts(table)[-1].startswith("#"):
            return not defaulted
        # A trigger would fire once for all the rows, and a view may hide one. A loaded row may refer to a later one.
        if not self._table_passes(_PLAIN_TABLE + _NO_KEY_TO_ITSELF, table):
            return False
        return not defaulted or not any(name in defaulted for (name,) in self._rows(_WITH_DEFAULTS, table))

    def changes_alone(self, table: str) -> bool:
        """Whether a change to it does nothing else. A temporal or ledger table would note the transaction."""
        try:
            return self._table_passes(_PLAIN_TABLE + _NO_HISTORY_OR_CASCADE, table)
        except DatabaseError:  # Before 2016 there is no generated_always_type.
            return False

    def _table_passes(self, test: str, table: str) -> bool:
        parts = name_parts(table)
        if len(parts) > 3 or (len(parts) == 3 and parts[0].lower() != self.database.lower()):
            return False
        return bool(self._rows(test, table))

    def out_of_range(self, field: Field, values: "pl.Series") -> "pl.Series | None":
        from ssisdb.connections.sqlserver.encoding import out_of_range

        if field.native:
            return out_of_range(values, declared(field).type)
        return out_of_range(values, wire_type_for(field.type, self.environment.collation))

    def quote(self, *parts: str) -> str:
        return ".".join(part and bracketed(part) for part in parts)

    def run(self, sql: str) -> Reply:
        return self.execute(parse_statement(sql))

    def begin(self, isolation: Isolation = Isolation.UNSPECIFIED) -> None:
        level = f"SET TRANSACTION ISOLATION LEVEL {_ISOLATION[isolation]}; " if isolation in _ISOLATION else ""
        self.run(f"{level}BEGIN TRANSACTION")

    def commit(self) -> None:
        self.run("COMMIT TRANSACTION")

    def rollback(self) -> None:
        if self.lost:
            return
        before = self.cancellation, self.timeout
        self.cancellation, self.timeout = Cancellation(), _ROLLBACK_SECONDS
        try:
            self.run("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION")
        except SsisError:
            self.close()  # The server rolls back what a closed connection left open.
        finally:
            self.cancellation, self.timeout = before

    def reset(self) -> None:
        # A bit in the next request asks for it, so it costs no round trip.
        self._reset_due = True
        if self.database != self._database_at_login:
            self.reusable = False  # Babelfish's reset stays in the other database.

    def alive(self) -> bool:
        if self.lost:
            return False
        connected = self.stream.transport.socket
        if not hasattr(select, "poll"):
            return not select.select([connected], [], [], 0)[0]
        poll = select.poll()
        poll.register(connected, select.POLLIN)
        return not poll.poll(0)

    def close(self) -> None:
        self.lost, self.reusable = True, False
        self.stream.transport.close()

    @contextmanager
    def request(self, kind: int, parts: Iterable[bytes | memoryview]) -> Iterator[Response]:
        """Send a request. If the block leaves before the response ends, the request is canceled."""
        if self.lost:
            raise ConnectionFailure(f"The connection to {self._address} was lost earlier, with its session.")
        self.cancellation.check()
        if kind != BULK:
            parts = [b"".join([_HEADERS_START, self.environment.transaction, _ONE_REQUEST, *parts])]
        response = Response(self.stream, self.environment)
        self._counted = None if self._counted else self._counted
        reset, self._reset_due = self._reset_due, False
        try:
            self.stream.send(kind, parts, reset=reset)
            yield response
        except OSError as error:
            self.close()
            reason = response.take_error() or error.strerror or error
            raise ConnectionFailure(f"The connection to {self._address} was lost: {str(reason).rstrip('.')}.") from None
        except BaseException:
            self._abandon()
            raise
        finally:
            self.database = self.environment.database
            if response.failed and kind == RPC:  # A procedure may have stopped inside its transaction.
                self._counted = None

    def reply(self, kind: int, body: bytes, keep: int | None) -> Reply:
        first = None
        with self.request(kind, [body]) as response:
            for token in response:
                if token == Token.COLUMNS:
                    first = first or Rows(response.fields)
                elif token != Token.INFO:
                    self.cancellation.check()
                    if first and response.results == 1 and (keep is None or len(first.rows) < keep):
                        first.rows.append(response.read_row(token))
                    else:
                        response.skip_row(token)
        if error := response.take_error():
            raise error
        return Reply(first, response.rows_affected, response.outputs, response.return_value)

    def _abandon(self) -> None:
        """Stop a request midway. The dropped tokens may have told of a change of state, so the link is not pooled."""
        if self.stream.exhausted and not self.stream.sending:
            return
        self.reusable = False
        if not self.stream.sending:
            with suppress(OSError):
                self.stream.cancel()
                if not any(self.environment.transaction) or self._count_transactions():
                    return
        self.close()

    def _count_transactions(self) -> int:
        before = self.cancellation
        self.cancellation = Cancellation()
        try:
            return int(self._rows("SELECT @@TRANCOUNT")[0][0])
        except SsisError:
            self.close()
            return 0
        finally:
            self.cancellation = before

    def _rows(self, sql: str, name: str = "") -> list[tuple[Any, ...]]:
        first = self.execute(parse_statement(sql), [Parameter.of(name, "@name")] if name else ()).first
        return first.rows if first else []

    def _waiting(self, seconds: float) -> None:
        self.cancellation.check()
        if self.timeout and seconds >= self.timeout:
            raise ConnectionFailure(f"Query timeout expired: the server gave no answer in {self.timeout} s.")

    def _blocks(self, kind: int, body: bytes) -> Generator[Block, None, None]:
        from ssisdb.connections.sqlserver.decoding import no_rows, read_block

        with self.request(kind, [body]) as response:
            for token in response:
                if token == Token.COLUMNS and response.results == 1:
                    yield no_rows(response.fields)
                elif token in (Token.ROW, Token.SPARSE_ROW):
                    if response.results == 1:
                        self.cancellation.check()
                        yield read_block(self.stream, response.fields, token)
                    else:
                        response.skip_row(token)
        if error := response.take_error():
            raise error

    def _request_for(self, statement: Statement, parameters: Sequence[Parameter]) -> tuple[int, bytes]:
        if statement.outlasts_reset:
            self.reusable = False
        if not statement.words.isdisjoint(_TRANSACTION_WORDS):
            self._counted = None
        if parameters:
            return RPC, statement_call(statement, parameters, self.environment.collation)
        return BATCH, "?".join(statement.pieces).encode("utf-16-le", "surrogatepass")
