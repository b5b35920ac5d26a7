"""Parameters as pyodbc takes them, and the DT_ types of what it gives."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any
from uuid import UUID

from ssisdb.connections.batches import code_only
from ssisdb.connections.link import Argument, Field, Parameter
from ssisdb.connections.statement import Statement
from ssisdb.datatypes.formatting import iso_text
from ssisdb.datatypes.moments import fraction_ticks, seventh_digit
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import Unsupported

if TYPE_CHECKING:
    import polars as pl

_NAMED_MARKER = re.compile(r"(?<![\w@:])[@:](\w+)")
_PLAIN_TYPES = {
    bool: DataType(Kind.BOOL),
    float: DataType(Kind.R8),
    datetime: DataType(Kind.DBTIMESTAMP2, scale=7),
    date: DataType(Kind.DBDATE),
    time: DataType(Kind.DBTIME2, scale=7),
    bytes: DataType(Kind.IMAGE),
    bytearray: DataType(Kind.IMAGE),
    UUID: DataType(Kind.GUID),
}


def refuse_outputs(parameters: Sequence[Parameter | Argument]) -> None:
    if any(parameter.output for parameter in parameters):
        raise Unsupported(
            "An output parameter through an ODBC driver",
            "Output parameters and return values work with SQL Server only. Return the value as a result set.",
        )


def _bindable(value: object) -> object:
    """pyodbc would drop an offset, and the fraction of a time."""
    if (isinstance(value, datetime) and value.tzinfo) or (isinstance(value, time) and fraction_ticks(value)):
        return iso_text(value, 7) if seventh_digit(value) else str(value)
    return value


def bindable_column(values: "pl.Series", type: DataType) -> Sequence[object]:
    from ssisdb.datatypes.columns import to_python

    plain = to_python(values, type)
    return list(map(_bindable, plain)) if type.kind in (Kind.DBTIME2, Kind.DBTIMESTAMPOFFSET) else plain


def bound(statement: Statement, parameters: Sequence[Parameter]) -> tuple[str, list[object]]:
    refuse_outputs(parameters)
    if not parameters or not parameters[0].name:
        if parameters:
            statement.require_markers(len(parameters))
        return statement.text, [_bindable(parameter.value) for parameter in parameters]
    by_name = {parameter.name[1:].lower(): _bindable(parameter.value) for parameter in parameters}
    pieces, values, position = [], [], 0
    for marker in _NAMED_MARKER.finditer(code_only(statement.text)):
        if marker[1].lower() in by_name:
            pieces.append(statement.text[position : marker.start()])
            values.append(by_name[marker[1].lower()])
            position = marker.end()
    return "?".join([*pieces, statement.text[position:]]), values


def fields_of(cursor: Any) -> list[Field]:
    return [
        Field(name, _data_type(kind, size or 0, scale or 0), nullable is not False)
        for name, kind, _, _, size, scale, nullable in cursor.description
    ]


def _data_type(kind: type, size: int, scale: int) -> DataType:
    if kind is int:
        return DataType(Kind.I8 if size > 10 or not size else Kind.I4 if size > 5 else Kind.I2)
    if kind is Decimal:
        return DataType(Kind.NUMERIC, precision=38, scale=min(max(scale, 0), 38))
    # Drivers report a length for text that has no limit, so the server is left to check it.
    return _PLAIN_TYPES.get(kind, DataType(Kind.WSTR))
