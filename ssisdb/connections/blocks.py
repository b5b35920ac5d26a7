"""Makes series of rows that came as Python values."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from ssisdb.connections.link import Block, Field
from ssisdb.datatypes.columns import from_python
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError


def block_of(fields: Sequence[Field], rows: Sequence[Sequence[Any]]) -> Block:
    own, columns = [], []
    for field, values in zip(fields, zip(*rows, strict=True) if rows else [()] * len(fields), strict=True):
        type = field.type
        if field.native is None and type.kind is Kind.NUMERIC:
            # An ODBC number without a declared scale may have any; as text it loses no digit on the way to its column.
            type = DataType(Kind.WSTR)
            values = tuple(None if value is None else f"{value:f}" for value in values)
        elif field.native is None and type.kind in (Kind.I2, Kind.I4):
            type = DataType(Kind.I8)  # pyodbc does not say whether it is signed.
        try:
            columns.append(from_python(list(values), type))
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            raise SsisError(f'The driver gave a value that does not fit its column "{field.name}".') from None
        own.append(Field(field.name, type, field.nullable))
    return Block(own, columns)
