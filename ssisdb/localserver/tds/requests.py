"""Batches, remote procedure calls and transaction requests, read from their bytes."""

from dataclasses import dataclass

from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.output import MAX_PARAMETERS, Argument, Row, TableValue
from ssisdb.localserver.tds import type_codes
from ssisdb.localserver.tds.decoding import read_type
from ssisdb.localserver.tds.errors import Malformed
from ssisdb.localserver.tds.fields import Reader
from ssisdb.localserver.values import text
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Column

MAX_COLUMNS = 1024

_PROCEDURES = (
    *("sp_cursor", "sp_cursoropen", "sp_cursorprepare", "sp_cursorexecute", "sp_cursorprepexec"),
    *("sp_cursorunprepare", "sp_cursorfetch", "sp_cursoroption", "sp_cursorclose", "sp_executesql"),
    *("sp_prepare", "sp_execute", "sp_prepexec", "sp_prepexecrpc", "sp_unprepare"),
)
_ISOLATION_LEVELS = ("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "SNAPSHOT")
_BY_NUMBER = _NO_COLUMNS = 0xFFFF
_NEXT_CALL = 0xFF
_OUTPUT, _DEFAULT, _ENCRYPTED = 0x01, 0x02, 0x08
_NULLABLE_COLUMN, _DEFAULT_COLUMN = 0x01, 0x200
_TABLE_END, _TABLE_ROW, _TABLE_ORDER_UNIQUE, _TABLE_COLUMN_ORDERING = 0x00, 0x01, 0x10, 0x11
_BEGIN, _COMMIT, _ROLLBACK, _SAVE = 5, 7, 8, 9


@dataclass(frozen=True, slots=True)
class Call:
    procedure: str
    arguments: list[Argument]


def _after_headers(data: bytes) -> Reader:
    size = int.from_bytes(data[:4], "little")
    if not 4 <= size <= len(data):
        raise Malformed("The headers have an invalid length.")
    return Reader(data, size)


def read_batch(data: bytes) -> str:
    sql = data[_after_headers(data).position :]
    if len(sql) % 2:
        raise Malformed("The batch ends in the middle of a character.")
    return text.decode_utf16(sql)


def read_calls(data: bytes) -> list[Call]:
    reader = _after_headers(data)
    calls = [_call(reader)]
    while not reader.at_end():
        calls.append(_call(reader))
    return calls


def _call(reader: Reader) -> Call:
    length = reader.integer(2)
    if length != _BY_NUMBER:
        procedure = text.decode_utf16(reader.take(2 * length))
    elif 1 <= (number := reader.integer(2)) <= len(_PROCEDURES):
        procedure = _PROCEDURES[number - 1]
    else:
        raise Malformed(f"There is no procedure number {number}.")
    reader.take(2)  # options, which ask for a new plan or for less metadata
    arguments: list[Argument] = []
    while not reader.at_end():
        if reader.data[reader.position] == _NEXT_CALL:
            reader.byte()
            break
        if len(arguments) == MAX_PARAMETERS:
            limit = f"The server supports a maximum of {MAX_PARAMETERS} parameters."
            raise SqlError(8003, f"The incoming request has too many parameters. {limit}")
        arguments.append(_argument(reader))
    return Call(procedure, arguments)


def _argument(reader: Reader) -> Argument:
    name, status = reader.short_text(), reader.byte()
    if status & _ENCRYPTED:
        raise NotSupported("Always Encrypted")
    if reader.data[reader.position] == type_codes.TABLE:
        reader.byte()
        return Argument(name, t.NULL, None, default=bool(status & _DEFAULT), table=_table(reader))
    of, read = read_type(reader)
    value, reader.position = read(reader.data, reader.position)
    return Argument(name, of, value, bool(status & _OUTPUT), bool(status & _DEFAULT))


def _table(reader: Reader) -> TableValue:
    _, schema, name = reader.short_text(), reader.short_text(), reader.short_text()
    count = reader.integer(2)
    if count == _NO_COLUMNS:
        count = 0
    if count > MAX_COLUMNS:
        raise Malformed("A table-valued parameter has too many columns.")
    columns, sent = [], []
    for index in range(count):
        flags = reader.integer(6) >> 32
        of, read = read_type(reader)
        defaulted = bool(flags & _DEFAULT_COLUMN)
        columns.append(Column(reader.short_text(), of, bool(flags & _NULLABLE_COLUMN), computed=defaulted))
        if not defaulted:
            sent.append((index, read))
    while (token := reader.byte()) != _TABLE_END:
        if token == _TABLE_ORDER_UNIQUE:
            reader.take(3 * reader.integer(2))
        elif token == _TABLE_COLUMN_ORDERING:
            order = {reader.integer(2) - 1: rank for rank in range(reader.integer(2))}
            sent.sort(key=lambda pair: order.get(pair[0], count))
        else:
            raise Malformed("A table-valued parameter has invalid metadata.")
    rows: list[Row] = []
    while (token := reader.byte()) == _TABLE_ROW:
        row: list[t.Value] = [None] * count
        start = reader.position
        for index, read in sent:
            row[index], reader.position = read(reader.data, reader.position)
        if reader.position - start < count // 8:
            raise Malformed("A table-valued parameter has too many columns without values.")
        rows.append(row)
    if token != _TABLE_END:
        raise Malformed("A table-valued parameter has an invalid row.")
    return TableValue(schema, name, tuple(columns), rows)


def read_transaction_request(data: bytes) -> str:
    """The T-SQL that does what the request asks."""
    reader = _after_headers(data)
    kind = reader.integer(2)
    if kind == _BEGIN:
        return _begin(reader)
    if kind == _SAVE:
        return f"SAVE TRANSACTION {_transaction_name(reader)};"
    if kind not in (_COMMIT, _ROLLBACK):
        raise NotSupported("A distributed transaction")
    sql = f"{'COMMIT' if kind == _COMMIT else 'ROLLBACK'} TRANSACTION {_transaction_name(reader)};"
    return sql + _begin(reader) if reader.byte() & 1 else sql


def _begin(reader: Reader) -> str:
    level = reader.byte()
    if level > len(_ISOLATION_LEVELS):
        raise Malformed(f"There is no isolation level {level}.")
    isolation = f"SET TRANSACTION ISOLATION LEVEL {_ISOLATION_LEVELS[level - 1]};" if level else ""
    return f"{isolation}BEGIN TRANSACTION {_transaction_name(reader)};"


def _transaction_name(reader: Reader) -> str:
    name = text.decode_utf16(reader.take(reader.byte()))  # counted in bytes, unlike other names
    return f"[{name.replace(']', ']]')}]" if name else ""
