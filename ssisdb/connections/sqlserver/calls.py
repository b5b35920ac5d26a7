"""Writes RPC requests (MS-TDS 2.2.6.6) whose parameters are single values."""

import struct
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from ssisdb.connections.link import Parameter
from ssisdb.connections.sqlserver.values import encode, framed
from ssisdb.connections.sqlserver.wire_types import MAX_INLINE_BYTES, Framing, WireType, wire_type_for
from ssisdb.connections.statement import Statement
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError

_EXECUTE_SQL = struct.pack("<HHH", 0xFFFF, 10, 0)
_LONG_TEXT = DataType(Kind.NTEXT)
_LONG_KINDS = {Kind.STR: Kind.TEXT, Kind.WSTR: Kind.NTEXT, Kind.BYTES: Kind.IMAGE}
_DATETIME_RANGE = (datetime(1753, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 998_000))


def procedure_call(procedure: str, parameters: Sequence[Parameter], collation: bytes) -> bytes:
    name = procedure.encode("utf-16-le")
    bound = [_bind(parameter, parameter.name, collation)[1] for parameter in parameters]
    return b"".join([struct.pack("<H", len(name) // 2), name, b"\0\0", *bound])


def numbered_call(procedure: int, parameters: Sequence[Parameter], collation: bytes) -> bytes:
    """A call of one of the system procedures that TDS has a number for."""
    bound = [_bind(parameter, "", collation)[1] for parameter in parameters]
    return b"".join([struct.pack("<HHH", 0xFFFF, procedure, 0), *bound])


def statement_call(statement: Statement, parameters: Sequence[Parameter], collation: bytes) -> bytes:
    names = [parameter.name or f"@P{number}" for number, parameter in enumerate(parameters, 1)]
    outputs = [parameter.output for parameter in parameters]
    text = "?".join(statement.pieces) if parameters[0].name else statement.with_names(names, outputs)
    declarations, bound = [], []
    for name, parameter in zip(names, parameters, strict=True):
        type, data = _bind(parameter, name, collation)
        declarations.append(f"{name} {type.declaration}{' OUTPUT' if parameter.output else ''}")
        bound.append(data)
    return execute_sql_start(text, ",".join(declarations), collation) + b"".join(bound)


def execute_sql_start(text: str, declarations: str, collation: bytes) -> bytes:
    """The start of a call of sp_executesql; the parameters' values follow it."""
    type = wire_type_for(_LONG_TEXT, collation)
    parts = (b"\0\0" + type.info + framed(encode(part, type), type.framing) for part in (text, declarations))
    return _EXECUTE_SQL + b"".join(parts)


def _bind(parameter: Parameter, name: str, collation: bytes) -> tuple[WireType, bytes]:
    value = parameter.value
    type = wire_type_for(_fitted(parameter.type, value), collation)
    try:
        data = None if value is None else encode(value, type)
    except UnicodeEncodeError as error:
        raise SsisError(
            f"A VARCHAR parameter holds U+{ord(error.object[error.start]):04X}, which the database's code page "
            f"{type.code_page} lacks. Bind it as NVARCHAR."
        ) from None
    if data and type.framing is Framing.SHORT and len(data) > type.size:
        kind = parameter.type.kind
        type = wire_type_for(DataType(_LONG_KINDS[kind] if len(data) > MAX_INLINE_BYTES else kind), collation)
    spelled = name.encode("utf-16-le")
    start = bytes([len(spelled) // 2]) + spelled + bytes([parameter.output])
    return type, start + type.info + framed(data, type.framing)


def _fitted(type: DataType, value: object) -> DataType:
    """Widen a type that SQL Server's usual counterpart could not hold this value in."""
    if isinstance(value, datetime):
        if type.kind in (Kind.DATE, Kind.DBTIMESTAMP) and not _DATETIME_RANGE[0] <= value <= _DATETIME_RANGE[1]:
            return DataType(Kind.DBTIMESTAMP2, scale=7)
    elif isinstance(value, Decimal) and type.kind is Kind.NUMERIC and not type.precision:
        whole = max(value.adjusted() + 1, 0)
        scale = min(max(-int(value.as_tuple().exponent), 0), 38 - whole)
        return DataType(Kind.NUMERIC, precision=max(whole + scale, 18), scale=scale)
    return type
