"""Turns series into TDS rows, a column at a time."""

from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssisdb.connections.sqlserver.decoding import (
    DAYS_FROM_1900,
    DAYS_FROM_YEAR_1,
    GUID_DIGITS,
    GUID_ORDER,
    MICROSECONDS_PER_DAY,
    PLAIN_NUMBERS,
    negated,
)
from ssisdb.connections.sqlserver.row_finding import Mask, Numbers
from ssisdb.connections.sqlserver.wire_types import UTF_16, Framing, WireType, time_bytes
from ssisdb.datatypes import code_pages
from ssisdb.datatypes.columns import filled
from ssisdb.datatypes.moments import TICKS_PER_DAY

Matrix = NDArray[np.uint8]  # the same number of bytes for each row
Piece = Any  # of a row: bytes that all rows share, a Matrix, or an Arrow array of bytes whose NULLs are left out

_PLAIN_ARROW = pl.CompatLevel.oldest()
_RANGES: dict[str, tuple[Any, Any]] = {
    "datetime": (datetime(1753, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 998_333)),
    "smalldatetime": (datetime(1900, 1, 1), datetime(2079, 6, 6, 23, 59, 29, 998_333)),
    "smallmoney": (Decimal("-214748.3648"), Decimal("214748.3647")),
}


def out_of_range(values: pl.Series, type: WireType) -> pl.Series | None:
    if type.name in ("real", "float"):
        return ~values.is_finite()
    if type.name not in _RANGES:
        return None
    least, greatest = _RANGES[type.name]
    return ~values.is_between(least, greatest)


def join_rows(pieces: Iterable[Piece], count: int) -> tuple[Numbers, memoryview]:
    """Return the rows end to end, with the offset of each."""
    arrays = []
    for varies, group in groupby(pieces, lambda piece: isinstance(piece, pa.Array)):
        adjacent = list(group)
        arrays += adjacent if varies else [_array(_side_by_side(adjacent, count), None)]
    separator = _array(np.zeros((1, 0), np.uint8), None)[0]
    rows = pc.binary_join_element_wise(*arrays, separator, null_handling="replace") if len(arrays) > 1 else arrays[0]
    offsets, data = _buffers(rows)
    return offsets, data.data


def column_pieces(values: pl.Series, type: WireType) -> list[Piece]:
    """The values must be in range, and not NULL if the framing is fixed."""
    null = values.is_null().to_numpy() if values.has_nulls() else None
    if type.framing in (Framing.FIXED, Framing.BYTE):
        if null is not None and null.all():
            return [b"\0"]
        matrix = _ENCODERS[type.name](values, type)
        if type.framing is Framing.FIXED:
            return [matrix]
        if null is None:
            return [bytes([type.size]), matrix]
        return [_matrix(np.where(null, 0, type.size), "u1"), _array(matrix, null)]
    offsets, data = _buffers(filled(values, "" if type.code_page else b"").to_arrow(compat_level=_PLAIN_ARROW))
    if type.code_page:
        offsets, data = _recoded(offsets, data, type.code_page)
    lengths = np.diff(offsets)
    content = _binary(offsets, data, None)
    # SQL Server's bulk load fails on a (max) value whose whole length is told, so it goes as unknown: -2.
    told = lengths if type.framing is Framing.SHORT else np.full(len(values), -2)
    if null is not None:
        told = np.where(null, -1, told)
    if type.framing is Framing.SHORT:
        return [_matrix(told, "<i2"), content]
    terminator = _array(np.zeros((len(values), 4), np.uint8), null)
    return [_matrix(told, "<i8"), _array(_matrix(lengths, "<u4"), lengths == 0), content, terminator]


def sent_bytes(values: pl.Series, code_page: int) -> int:
    """At least the size of the longest text or binary value, in the code page that it is sent in."""
    longest = (values.str.len_bytes() if code_page else values.bin.size()).max()
    return (longest if isinstance(longest, int) else 0) * (2 if code_page == UTF_16 else 1)


def _buffers(array: Any) -> tuple[Numbers, NDArray[np.uint8]]:
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    return bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def _binary(offsets: Numbers, data: Any, null: Mask | None) -> Any:
    validity = None if null is None else pa.py_buffer(np.packbits(~null, bitorder="little"))
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, [validity, *map(pa.py_buffer, (offsets, data))])


def _array(matrix: Matrix, null: Mask | None) -> Any:
    count, width = matrix.shape
    return _binary(np.arange(count + 1, dtype=np.int64) * width, np.ascontiguousarray(matrix).reshape(-1), null)


def _matrix(numbers: NDArray[Any], layout: str, width: int | None = None) -> Matrix:
    return np.ascontiguousarray(numbers.astype(layout, copy=False)).view(np.uint8).reshape(len(numbers), -1)[:, :width]


def _side_by_side(parts: list[Any], count: int) -> Matrix:
    matrices = [np.frombuffer(part, np.uint8)[None, :] if isinstance(part, bytes) else part for part in parts]
    joined = np.empty((count, sum(matrix.shape[1] for matrix in matrices)), np.uint8)
    start = 0
    for matrix in matrices:
        # As one opaque item a row, numpy copies in one loop and not in one for each row.
        item, end = f"V{matrix.shape[1]}", start + matrix.shape[1]
        joined[:, start:end].view(item)[:, 0] = matrix.view(item)[:, 0]
        start = end
    return joined


def _recoded(offsets: Numbers, data: NDArray[np.uint8], code_page: int) -> tuple[Numbers, Any]:
    if data.max(initial=0) < 0x80 or code_page == 65001:
        return (offsets * 2, data.astype("<u2")) if code_page == UTF_16 else (offsets, data)
    whole = data.tobytes()
    text = whole.decode()
    coded = code_pages.encode(text, code_page)
    if code_page != UTF_16 and len(coded) != len(text):
        parts = [code_pages.encode(whole[a:b].decode(), code_page) for a, b in zip(offsets, offsets[1:], strict=False)]
        return np.cumsum([0, *map(len, parts)], dtype=np.int64), b"".join(parts)
    characters = offsets - np.searchsorted(np.flatnonzero(data & 0xC0 == 0x80), offsets)
    if code_page != UTF_16:
        return characters, coded
    return 2 * (characters + np.searchsorted(np.flatnonzero(data >= 0xF0), offsets)), coded


def _numbers(values: pl.Series) -> NDArray[Any]:
    return filled(values.to_physical(), 0).to_numpy()


def _halves(values: pl.Series) -> tuple[NDArray[Any], NDArray[Any]]:
    array = (values if values.dtype.is_decimal() else values.cast(pl.Decimal(38, 0))).to_arrow()
    words = np.frombuffer(array.buffers()[1], "<u8")[2 * array.offset : 2 * (array.offset + len(array))]
    return words[0::2], words[1::2]


def _decimal(values: pl.Series, type: WireType) -> Matrix:
    low, high = _halves(values)
    negative = high >= 2**63
    if negative.any():
        low, high = negated(low, high, negative)
    return _side_by_side([_matrix(~negative, "u1"), _matrix(low, "<u8"), _matrix(high, "<u8")], len(values))


def _money(values: pl.Series, type: WireType) -> Matrix:
    units = _halves(values)[0]
    return _matrix(units, "<u8", 4) if type.size == 4 else _matrix(units << 32 | units >> 32, "<u8")


def _datetime(values: pl.Series, type: WireType) -> Matrix:
    days, clock = np.divmod(_numbers(values), MICROSECONDS_PER_DAY)
    units, per_day, layout = (clock * 3 + 5000) // 10_000, 86400 * 300, "<i4"
    if type.size == 4:
        units, per_day, layout = (units + 9000) // 18_000, 1440, "<u2"
    carry = units == per_day
    parts = [_matrix(days + DAYS_FROM_1900 + carry, layout), _matrix(np.where(carry, 0, units), layout)]
    return _side_by_side(parts, len(values))


def _moment(values: pl.Series, type: WireType) -> Matrix:
    if type.name == "time":
        return _matrix(_numbers(values) // 10 ** (9 - type.scale), "<i8", time_bytes(type.scale))
    ticks = _numbers(values.struct.field("utc") if type.name == "datetimeoffset" else values)
    days, clock = np.divmod(ticks * 10 if values.dtype == pl.Datetime else ticks, TICKS_PER_DAY)
    parts = [
        _matrix(clock // 10 ** (7 - type.scale), "<i8", time_bytes(type.scale)),
        _matrix(days + DAYS_FROM_YEAR_1, "<i4", 3),
    ]
    if type.name == "datetimeoffset":
        parts.append(_matrix(_numbers(values.struct.field("offset")), "<i2"))
    return _side_by_side(parts, len(values))


def _guid(values: pl.Series, type: WireType) -> Matrix:
    text = _buffers(filled(values, "0" * 36).to_arrow(compat_level=_PLAIN_ARROW))[1].reshape(-1, 36)
    data = bytes.fromhex(text[:, GUID_DIGITS].tobytes().decode())
    return np.ascontiguousarray(np.frombuffer(data, np.uint8).reshape(-1, 16)[:, GUID_ORDER])


_ENCODERS: dict[str, Callable[[pl.Series, WireType], Matrix]] = {
    **dict.fromkeys(PLAIN_NUMBERS, lambda values, type: _matrix(_numbers(values), PLAIN_NUMBERS[type.name])),
    "bit": lambda values, _: _matrix(_numbers(values.cast(pl.UInt8)), "u1"),
    **dict.fromkeys(["smallmoney", "money"], _money),
    **dict.fromkeys(["decimal", "numeric"], _decimal),
    **dict.fromkeys(["smalldatetime", "datetime"], _datetime),
    "date": lambda values, _: _matrix(_numbers(values) + DAYS_FROM_YEAR_1, "<i4", 3),
    **dict.fromkeys(["time", "datetime2", "datetimeoffset"], _moment),
    "uniqueidentifier": _guid,
}
