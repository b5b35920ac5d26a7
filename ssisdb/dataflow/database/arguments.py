"""Converts input columns to the types of the table columns or parameters that they go to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from ssisdb.connections.link import DatabaseError, Field, Link
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.columns import filled
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import signed

_UNDECLARED_SCALE = 18  # Drivers make up a small scale for a number that has none.


@dataclass(frozen=True, slots=True)
class WriteCodes:
    conversion: ConversionCodes
    integrity: int
    other: int


def converted_for(
    link: Link, field: Field, values: pl.Series, column: Column, codes: WriteCodes, locale_id: int
) -> tuple[pl.Series, list[Fault]]:
    """These components have one disposition, which covers truncations too."""
    result, faults = convert_column(values, column.type, column, codes.conversion, locale_id, target=field.type)
    faults = [replace(fault, truncation=False) for fault in faults]
    outside = link.out_of_range(field, result)
    if outside is not None and outside.any():
        reason = f'it is out of the range that the server has for "{field.name}".'
        faults.append(Fault(outside, codes.conversion.overflow, reason, column, values))
    if not field.nullable and values.has_nulls():
        faults.append(Fault(values.is_null(), codes.integrity, f'"{field.name}" does not allow NULL.', column, values))
    return result, faults


def as_sent(field: Field, column: Column) -> Field:
    """An ODBC driver's types are too vague to convert to, except for dates; the server converts the rest."""
    if field.native is not None:
        return field
    if field.type.kind is Kind.NUMERIC and column.type.kind in TEXTS:
        return replace(field, type=replace(field.type, scale=max(field.type.scale, _UNDECLARED_SCALE)))
    if field.type.kind in (Kind.NUMERIC, Kind.WSTR) or column.type.kind is Kind.DBTIMESTAMPOFFSET:
        return replace(field, type=column.type)
    return replace(field, type=DataType(Kind.I8)) if field.type.kind in (Kind.I2, Kind.I4) else field


def any_of(faults: Sequence[Fault]) -> pl.Series | None:
    """The rows that have a fault, if there are any."""
    masks = [filled(fault.mask, False) for fault in faults if fault.mask.any()]
    return pl.select(pl.any_horizontal(masks)).to_series() if len(masks) > 1 else next(iter(masks), None)


def refused(errors: dict[int, DatabaseError], height: int, codes: WriteCodes) -> Fault:
    """The rows that the server refused, by their index in the batch."""
    rows = sorted(errors)
    numbers = [signed(codes.integrity if errors[row].integrity else codes.other) for row in rows]
    code = pl.zeros(height, pl.Int32, eager=True).scatter(rows, numbers)
    return Fault(code != 0, code, lambda row: str(errors[row]))
