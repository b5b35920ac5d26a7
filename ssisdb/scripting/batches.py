"""Moves whole columns to and from the host: a validity byte a row, 64-bit numbers, and bytes that they index."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from ssisdb.datatypes.columns import from_ticks, nulls, only_where, polars_type, to_ticks, with_offsets
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.families import BINARIES, DECIMALS, FLOATS, INTEGERS, TEMPORALS, digits, fraction_digits
from ssisdb.datatypes.names import describe
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError

_NUMBERS = (INTEGERS | FLOATS | TEMPORALS | {Kind.BOOL}) - {Kind.DBTIMESTAMPOFFSET}
_FULL_PRECISION = 7


def describe_column(column: Column, writable: bool) -> list[object]:
    kind = column.type.kind
    scale = digits(column.type)[1] if kind in DECIMALS else 0
    return [
        column.name,
        int(kind),
        column.type.length,
        scale,
        column.type.code_page or 1252,
        kind in _NUMBERS,
        writable,
    ]


def pack(values: pl.Series, data_type: DataType) -> list[object]:
    kind = data_type.kind
    valid = values.is_not_null().to_numpy().tobytes()
    if kind in _NUMBERS:
        numbers = to_ticks(values, data_type) if kind in TEMPORALS else values
        return [valid, numbers.cast(_carrier(kind)).fill_null(0).to_numpy().tobytes(), b""]
    if kind is Kind.DBTIMESTAMPOFFSET:
        values = values.struct.field("utc").cast(pl.String) + " " + values.struct.field("offset").cast(pl.String)
    array = (values if kind in BINARIES else values.cast(pl.String)).to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = array.buffers()
    return [
        valid,
        offsets.slice(8 * array.offset, 8 * (len(array) + 1)).to_pybytes(),
        memoryview(data or b"").cast("B"),
    ]


def unpack(parts: Sequence[bytes] | None, count: int, column: Column) -> pl.Series:
    """Rebuild a column that a script wrote; without parts it wrote nothing."""
    if parts is None:
        return nulls(column.type, count)
    valid, numbers, data = parts
    try:
        return only_where(mask(valid), _values(mask(valid), numbers, data, column.type))
    except (pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError, OverflowError):
        raise SsisError(
            f'The script gave the column "{column.name}" a value that {describe(column.type)} cannot hold.'
        ) from None


def mask(flags: bytes) -> pl.Series:
    return pl.Series(np.frombuffer(flags, np.bool_))


def _carrier(kind: Kind) -> pl.DataType:
    return pl.Float64() if kind in FLOATS else pl.UInt64() if kind is Kind.UI8 else pl.Int64()


def _values(valid: pl.Series, numbers: bytes, data: bytes, data_type: DataType) -> pl.Series:
    kind = data_type.kind
    if kind in _NUMBERS:
        values = pl.Series(np.frombuffer(numbers, "<f8" if kind in FLOATS else "<u8" if kind is Kind.UI8 else "<i8"))
        if kind in TEMPORALS:
            return from_ticks(_to_scale(values, data_type), data_type)
        return values.cast(polars_type(data_type))
    layout = pa.large_binary() if kind in BINARIES else pa.large_string()
    values = pl.Series(pa.Array.from_buffers(layout, len(valid), [None, pa.py_buffer(numbers), pa.py_buffer(data)]))
    if kind in BINARIES or kind in (Kind.WSTR, Kind.NTEXT):
        return values
    values = only_where(valid, values)
    if kind in (Kind.STR, Kind.TEXT):
        # SSIS would put a question mark for a character outside the code page.
        converted = convert(values, DataType(Kind.WSTR), data_type)
        if converted.problems is not None:
            raise OverflowError
        return converted.values
    if kind is Kind.GUID:
        return values.str.to_uppercase()
    if kind is Kind.DBTIMESTAMPOFFSET:
        utc, offset = (part.cast(pl.Int64) for part in values.str.split_exact(" ", 1).struct.unnest())
        return with_offsets(_to_scale(utc, data_type), offset)
    return values.cast(polars_type(data_type))


def _to_scale(ticks: pl.Series, data_type: DataType) -> pl.Series:
    step: int = 10 ** (_FULL_PRECISION - fraction_digits(data_type))
    return ticks // step * step
