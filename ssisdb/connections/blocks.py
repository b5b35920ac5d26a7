"""Blocks of rows: made of Python values, and held until their turn."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from ssisdb.cancellation import Cancellation
from ssisdb.connections.link import Block, Field
from ssisdb.datatypes.columns import from_python
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError
from ssisdb.spool import WaitingSpool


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


class BlockSpool:
    def __init__(self, cancellation: Cancellation) -> None:
        self._frames = WaitingSpool(cancellation)
        self._layouts: list[tuple[Sequence[Field], list[int]]] = []

    def push(self, block: Block) -> None:
        columns = [*block.columns, *block.unreadable.values()]
        self._frames.push(pl.DataFrame({str(at): column for at, column in enumerate(columns)}))
        self._layouts.append((block.fields, list(block.unreadable)))

    def drain(self) -> Iterator[Block]:
        for (fields, unreadable), frame in zip(self._layouts, self._frames.drain(), strict=True):
            columns = frame.get_columns()
            yield Block(fields, columns[: len(fields)], dict(zip(unreadable, columns[len(fields) :], strict=True)))

    def close(self) -> None:
        self._frames.close()
