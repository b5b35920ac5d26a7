"""How a column of each DT_ type is held in Polars, without losing a digit."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from uuid import UUID

import polars as pl

from ssisdb.datatypes.families import DECIMALS, TIMES, digits
from ssisdb.datatypes.moments import TICKS_PER_DAY, TICKS_PER_MINUTE, datetime_at, offset_minutes, ticks_of, time_at
from ssisdb.datatypes.types import DataType, Kind

_POLARS_TYPES: dict[Kind, pl.DataType] = {
    Kind.NULL: pl.Null(),
    Kind.BOOL: pl.Boolean(),
    Kind.I1: pl.Int8(),
    Kind.I2: pl.Int16(),
    Kind.I4: pl.Int32(),
    Kind.I8: pl.Int64(),
    Kind.UI1: pl.UInt8(),
    Kind.UI2: pl.UInt16(),
    Kind.UI4: pl.UInt32(),
    Kind.UI8: pl.UInt64(),
    Kind.R4: pl.Float32(),
    Kind.R8: pl.Float64(),
    Kind.STR: pl.String(),
    Kind.WSTR: pl.String(),
    Kind.TEXT: pl.String(),
    Kind.NTEXT: pl.String(),
    Kind.GUID: pl.String(),  # upper case, without braces
    Kind.BYTES: pl.Binary(),
    Kind.IMAGE: pl.Binary(),
    Kind.DBDATE: pl.Date(),
    Kind.DBTIME: pl.Time(),
    Kind.DBTIME2: pl.Time(),
    Kind.DATE: pl.Datetime("us"),
    Kind.DBTIMESTAMP: pl.Datetime("us"),
    Kind.FILETIME: pl.Datetime("us"),
    # No Polars timestamp has both seven digits and year 9999, so these two count ticks of 100 ns since 1970.
    Kind.DBTIMESTAMP2: pl.Int64(),
    Kind.DBTIMESTAMPOFFSET: pl.Struct({"utc": pl.Int64, "offset": pl.Int16}),  # the offset is in minutes
}


@cache
def polars_type(data_type: DataType) -> pl.DataType:
    if data_type.kind in DECIMALS:
        return pl.Decimal(*digits(data_type))
    return _POLARS_TYPES[data_type.kind]


def nulls(data_type: DataType, count: int) -> pl.Series:
    return nulls_of(polars_type(data_type), count)


def nulls_of(dtype: pl.DataType | type[pl.DataType], count: int) -> pl.Series:
    """`clear`, `repeat` and `fill_null` wake Polars' threads, which takes longer than most work on a small batch."""
    return _one_null(dtype).new_from_index(0, count)


@cache
def _one_null(dtype: pl.DataType | type[pl.DataType]) -> pl.Series:
    return pl.Series(dtype=dtype).clear(1)


def repeated(value: bool | float | str, count: int) -> pl.Series:
    return pl.Series([value]).new_from_index(0, count)


def stretched(values: pl.Series, count: int) -> pl.Series:
    """A single value stands for every row."""
    return values if len(values) == count else values.new_from_index(0, count)


def filled(values: pl.Series, filler: object) -> pl.Series:
    return values.fill_null(filler) if values.has_nulls() else values


def to_python(values: pl.Series, data_type: DataType) -> list[Any]:
    kind = data_type.kind
    if kind is Kind.GUID:
        return [None if text is None else UUID(text) for text in values.to_list()]
    if kind is Kind.DBTIME2:
        return [None if ticks is None else time_at(ticks) for ticks in to_ticks(values, data_type).to_list()]
    if kind is Kind.DBTIMESTAMP2:
        return [None if ticks is None else datetime_at(ticks) for ticks in values.to_list()]
    if kind is Kind.DBTIMESTAMPOFFSET:
        return [None if parts is None else datetime_at(parts["utc"], parts["offset"]) for parts in values.to_list()]
    return values.to_list()


def from_python(values: Sequence[Any], data_type: DataType) -> pl.Series:
    """Make a column of values that already are of the type. A GUID may also be given as text."""
    kind = data_type.kind
    if kind is Kind.GUID:
        values = [None if value is None else str(value).strip("{}").upper() for value in values]
    elif kind in (Kind.DBTIME2, Kind.DBTIMESTAMP2, Kind.DBTIMESTAMPOFFSET):
        ticks = pl.Series([None if value is None else ticks_of(value) for value in values], dtype=pl.Int64)
        if kind is Kind.DBTIMESTAMPOFFSET:
            return with_offsets(ticks, pl.Series([offset_minutes(value) for value in values], dtype=pl.Int16))
        return from_ticks(ticks, data_type)
    return pl.Series(values=values, dtype=polars_type(data_type))


def to_ticks(values: pl.Series, data_type: DataType) -> pl.Series:
    """Return dates as ticks since 1970 (in UTC, where they have an offset), and times as ticks since midnight."""
    kind = data_type.kind
    if kind is Kind.DBTIMESTAMP2:
        return values
    if kind is Kind.DBTIMESTAMPOFFSET:
        return values.struct.field("utc")
    if kind is Kind.DBDATE:
        return values.to_physical().cast(pl.Int64) * TICKS_PER_DAY
    return values.to_physical() // 100 if kind in TIMES else values.to_physical() * 10


def local_ticks(values: pl.Series, data_type: DataType) -> pl.Series:
    """Return the ticks that the value's own clock shows."""
    ticks = to_ticks(values, data_type)
    if data_type.kind is Kind.DBTIMESTAMPOFFSET:
        return ticks + values.struct.field("offset").cast(pl.Int64) * TICKS_PER_MINUTE
    return ticks


def from_ticks(ticks: pl.Series, data_type: DataType) -> pl.Series:
    """Undo `to_ticks`, dropping what the type does not hold. An offset is +00:00."""
    kind = data_type.kind
    if kind is Kind.DBTIMESTAMP2:
        return ticks
    if kind is Kind.DBTIMESTAMPOFFSET:
        return with_offsets(ticks, pl.zeros(len(ticks), pl.Int16, eager=True))
    if kind is Kind.DBDATE:
        return (ticks // TICKS_PER_DAY).cast(pl.Int32).cast(pl.Date)
    if kind in TIMES:
        return (ticks % TICKS_PER_DAY * 100).cast(pl.Time)
    return (ticks // 10).cast(pl.Datetime("us"))


def with_offsets(utc: pl.Series, minutes: pl.Series) -> pl.Series:
    """Make a DT_DBTIMESTAMPOFFSET column."""
    values = pl.DataFrame({"utc": utc, "offset": minutes.cast(pl.Int16)}).to_struct()
    return only_where(utc.is_not_null(), values)


def only_where(mask: pl.Series, values: pl.Series) -> pl.Series:
    """Return the values, with NULL wherever the mask is not true."""
    if len(values) == len(mask) and not mask.has_nulls() and mask.all():
        return values
    return values.zip_with(filled(mask, False), nulls_of(values.dtype, 1))
