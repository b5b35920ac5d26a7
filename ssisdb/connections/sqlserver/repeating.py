"""Runs one statement for many rows, with many copies of it in each request.

A PRINT after each copy tells which row an error or a result belongs to, and where to go on if the batch is aborted.
Plain changes share a commit, since a server waits for its disk at each. If one fails, they are run again one by one.
"""

import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from ssisdb.connections.link import MAX_PARAMETERS, Argument, DatabaseError, Outcomes
from ssisdb.connections.sqlserver.calls import execute_sql_start
from ssisdb.connections.sqlserver.encoding import column_pieces, join_rows, sent_bytes
from ssisdb.connections.sqlserver.prepared import PreparedTexts
from ssisdb.connections.sqlserver.response import Token
from ssisdb.connections.sqlserver.row_finding import Numbers
from ssisdb.connections.sqlserver.stream import RPC
from ssisdb.connections.sqlserver.values import encode, framed
from ssisdb.connections.sqlserver.wire_types import MAX_INLINE_BYTES, UTF_16, Framing, WireType, wire_type_for
from ssisdb.connections.statement import Statement, literal, parse_statement
from ssisdb.datatypes.columns import to_python
from ssisdb.datatypes.text_kernels import is_ascii
from ssisdb.datatypes.types import DataType, Kind

if TYPE_CHECKING:
    from ssisdb.connections.sqlserver.link import SqlServerLink

_MAX_COPIES = 64
_FEW_ROWS = 4  # which are coded faster value by value than a column at a time
_MAX_TEXT = 200_000
_MAX_LOCKED_SECONDS = 0.5
_ROW_DONE = "ssisdb: row done"

_Text = tuple[str, str]  # SQL, and the declarations of its parameters


def execute_each(
    link: "SqlServerLink", statement: Statement, arguments: Sequence[Argument], runs: int, stop: bool
) -> Outcomes:
    outcomes = Outcomes()
    if not runs:
        return outcomes
    types = tuple(_argument_type(argument, link.environment.collation) for argument in arguments)
    offsets, data = _parameter_rows(arguments, types) if arguments else ([0] * (runs + 1), memoryview(b""))
    outputs = tuple(argument.output for argument in arguments)
    most = min(_MAX_COPIES, MAX_PARAMETERS // max(len(arguments), 1), _MAX_TEXT // (len(statement.text) + 1))
    # An aborted batch returns no output values, even of the rows before.
    if any(outputs) and not stop:
        most = 1
    enclosed, done = link.in_transaction, 0
    may_share = runs >= 2 * most and not any(outputs) and _may_share_commits(link, statement)
    share = False  # until a request has shown that the rows are quick
    # A text that fails to compile might end an open transaction.
    texts, may_prepare = PreparedTexts(link), runs >= 2 * most and not (enclosed or any(outputs)) and link.is_babelfish
    while done < runs and not (stop and outcomes.errors):
        # Few different texts, because the server compiles each.
        copies = max(most, 1) if runs - done >= most else 1 << (runs - done).bit_length() - 1
        values, prepare = data[offsets[done] : offsets[done + copies]], may_prepare and copies == most
        began, errors = time.monotonic(), len(outcomes.errors)
        if share and _commit(link, [texts.start(*_transaction(statement, types, copies), prepare=prepare), values]):
            done += copies
        else:
            start = texts.start(*_batch(statement, types, outputs, copies, stop), prepare=prepare)
            done = _send(link, [start, values], done, copies, sum(outputs), outcomes)
        is_quick = time.monotonic() - began < _MAX_LOCKED_SECONDS
        share = may_share and is_quick and len(outcomes.errors) == errors and not link.in_transaction
        if outcomes.errors and link.in_transaction and not enclosed:
            link.rollback()  # What a failed procedure left open would swallow the later rows.
        if enclosed and not link.in_transaction:
            cause = outcomes.errors[max(outcomes.errors)] if outcomes.errors else "The statement ended it."
            raise DatabaseError(f"The open transaction has ended, so no more rows are run. {cause}")
    texts.release()
    return outcomes


def _may_share_commits(link: "SqlServerLink", statement: Statement) -> bool:
    # A timeout must keep the rows before the one that hangs.
    if link.in_transaction or link.timeout or not (statement.repeatable and statement.changed_table):
        return False
    return link.changes_alone(statement.changed_table)


def request_for_all(link: "SqlServerLink", statement: Statement, arguments: Sequence[Argument]) -> bytes:
    """One call, whose markers take the arguments row after row."""
    types = tuple(_argument_type(argument, link.environment.collation) for argument in arguments)
    text, declarations = _declared_for_all(statement, types)
    return execute_sql_start(text, declarations, link.environment.collation) + _parameter_rows(arguments, types)[1]


@lru_cache(maxsize=64)
def _declared_for_all(statement: Statement, types: tuple[WireType, ...]) -> _Text:
    every = types * (statement.markers // len(types))
    return _declared(statement, every, [False] * len(every))


def _parameter_rows(arguments: Sequence[Argument], types: Sequence[WireType]) -> tuple[Numbers | list[int], memoryview]:
    count = len(arguments[0].values)
    if count <= _FEW_ROWS:
        rows = list(map(b"".join, zip(*map(_parameters, arguments, types), strict=True)))
        return [0, *accumulate(map(len, rows))], memoryview(b"".join(rows))
    pieces = []
    for argument, type in zip(arguments, types, strict=True):
        pieces += [bytes([0, argument.output]) + type.info, *column_pieces(argument.values, type)]
    return join_rows(pieces, count)


def _parameters(argument: Argument, type: WireType) -> list[bytes]:
    start = bytes([0, argument.output]) + type.info
    values = to_python(argument.values, argument.type)
    return [start + framed(None if value is None else encode(value, type), type.framing) for value in values]


def _argument_type(argument: Argument, collation: bytes) -> WireType:
    type = wire_type_for(argument.type, collation)
    if argument.type.kind is Kind.STR and is_ascii(argument.values):
        return type
    if type.code_page not in (0, UTF_16, argument.type.code_page or 1252):
        # The database's code page may lack a character.
        type = wire_type_for(DataType(Kind.WSTR, argument.type.length), collation)
    if type.framing is Framing.SHORT and sent_bytes(argument.values, type.code_page) > MAX_INLINE_BYTES:
        long = Kind.NTEXT if type.code_page == UTF_16 else Kind.TEXT if type.code_page else Kind.IMAGE
        return wire_type_for(DataType(long), collation)
    return type


def _declared(statement: Statement, types: Sequence[WireType], outputs: Sequence[bool], first: int = 1) -> _Text:
    """Give the markers names, numbered from `first`."""
    names = [f"@P{number}" for number in range(first, first + len(types))]
    declarations = (
        f"{name} {type.declaration}{' OUTPUT' * output}"
        for name, type, output in zip(names, types, outputs, strict=True)
    )
    return statement.with_names(names, outputs), ",".join(declarations)


@lru_cache(maxsize=64)
def _batch(
    statement: Statement, types: tuple[WireType, ...], outputs: tuple[bool, ...], copies: int, stop: bool
) -> _Text:
    if copies == 1:
        return _declared(statement, types, outputs)
    start = "DECLARE @Open int = @@TRANCOUNT;\n"
    if not statement.repeatable:  # Each run gets a scope of its own.
        text, declared = map(literal, _declared(statement, types, outputs))
        start += f"DECLARE @Text nvarchar(max) = {text}, @Declared nvarchar(max) = {declared};\n"
        markers = "".join(", ?" + " OUTPUT" * output for output in outputs)
        statement = parse_statement(f"EXEC sp_executesql @Text, @Declared{markers}")
    lines, declarations = _copies(statement, types, outputs, copies)
    if stop:
        text = "".join(f"{line}\nPRINT '{_ROW_DONE}';\n" for line in lines)
        return f"{start}BEGIN TRY\n{text}END TRY BEGIN CATCH THROW; END CATCH", declarations
    # After a failure that left a transaction open, or ended one, the next rows would not commit as they should.
    end = f"\nIF @@TRANCOUNT = @Open PRINT '{_ROW_DONE}' ELSE RETURN;\n"
    return start + "".join(line + end for line in lines), declarations


@lru_cache(maxsize=64)
def _transaction(statement: Statement, types: tuple[WireType, ...], copies: int) -> _Text:
    """It yields in a deadlock, which rows run singly might not have met. XACT_ABORT would stay set on Babelfish."""
    lines, declarations = _copies(statement, types, [False] * len(types), copies)
    start = "SET DEADLOCK_PRIORITY -10; BEGIN TRY BEGIN TRANSACTION;"
    end = "COMMIT; END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH"
    return "\n".join([start, *lines, end]), declarations


def _copies(
    statement: Statement, types: Sequence[WireType], outputs: Sequence[bool], copies: int
) -> tuple[list[str], str]:
    runs = [_declared(statement, types, outputs, copy * len(types) + 1) for copy in range(copies)]
    return [line for line, _ in runs], ",".join(declared for _, declared in runs if declared)


def _commit(link: "SqlServerLink", parts: list[bytes | memoryview]) -> bool:
    """False if it failed, and has left nothing behind."""
    committed = False
    try:
        with link.request(RPC, parts) as response:
            for _ in response:
                pass
        committed = response.take_error() is None
    finally:
        if not committed:
            link.rollback()
    return committed


def _send(
    link: "SqlServerLink", parts: list[bytes | memoryview], first: int, copies: int, outputs: int, outcomes: Outcomes
) -> int:
    """Return the index of the next row to run."""
    row, earlier_results = first, 0
    with link.request(RPC, parts) as response:
        for token in response:
            if token == Token.INFO:
                if response.info == _ROW_DONE and copies > 1:
                    if error := response.take_error():
                        outcomes.errors[row] = error
                    row, earlier_results = row + 1, response.results
            elif token != Token.COLUMNS:
                if response.results == earlier_results + 1 and row not in outcomes.first_rows:
                    outcomes.fields, outcomes.first_rows[row] = response.fields, response.read_row(token)
                else:
                    response.skip_row(token)
    error = response.take_error()
    if copies > 1 and row < first + copies and not error:
        raise DatabaseError("The server ended a batch of rows early, and gave no reason.")
    if error:
        row = min(row, first + copies - 1)
        outcomes.errors.setdefault(row, error)
        return row + 1
    values = response.outputs
    for copy in range(copies if outputs else 0):
        outcomes.outputs[first + copy] = values[copy * outputs : (copy + 1) * outputs]
    return first + copies
