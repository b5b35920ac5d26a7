"""Turns TDS rows into series, a column at a time."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from ssisdb.connections.link import Block, Field
from ssisdb.connections.sqlserver.response import declared
from ssisdb.connections.sqlserver.row_finding import Mask, Memory, Numbers, Values, chunks_of, find_rows
from ssisdb.connections.sqlserver.stream import Stream
from ssisdb.connections.sqlserver.values import decode
from ssisdb.connections.sqlserver.wire_types import UTF_16, Framing, WireType, time_bytes
from ssisdb.datatypes import code_pages
from ssisdb.datatypes.columns import nulls, with_offsets
from ssisdb.datatypes.formatting import formatter
from ssisdb.datatypes.moments import TICKS_PER_DAY
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.datatypes.variables import value_type

DAYS_FROM_YEAR_1, DAYS_FROM_1900 = 719_162, 25_567  # to 1970
MICROSECONDS_PER_DAY = 86_400_000_000
GUID_ORDER = [3, 2, 1, 0, 5, 4, 7, 6, *range(8, 16)]
GUID_DIGITS = [at for at in range(36) if at not in (8, 13, 18, 23)]
PLAIN_NUMBERS = {"tinyint": "u1", "smallint": "<i2", "int": "<i4", "bigint": "<i8", "real": "<f4", "float": "<f8"}
_BLOCK_BYTES = 2 << 20
_BLOCK_SECONDS = 2.0  # Rows of a slow query move on without waiting for a full block.


def no_rows(fields: Sequence[Field]) -> Block:
    return Block(fields, [nulls(field.type, 0) for field in fields])


def read_block(stream: Stream, fields: Sequence[Field], token: int) -> Block:
    """Read the row whose token was just read, and as many of the following as have arrived."""
    types = [declared(field).type for field in fields]
    stream.gather(_BLOCK_BYTES, _BLOCK_SECONDS)
    while True:
        memory = Memory(bytes([token]), stream.data)
        found, end = find_rows(memory, types)
        if end:
            break
        if stream.ended:
            raise ConnectionError("The server's answer ends inside a row")
        stream.gather(2 * len(stream.data) + 1)
    stream.position = end - 1
    columns, unreadable = [], {}
    for at, (type, values) in enumerate(zip(types, found, strict=True)):
        if type.code_page:
            column, damaged = _text(memory, values, type)
            if damaged is not None:
                unreadable[at] = damaged
        else:
            column = _DECODERS.get(type.name, _binary)(memory, values, type)
        columns.append(column)
    return Block(fields, columns, unreadable)


def _series(type: Any, null: Mask, *buffers: Any) -> pl.Series:
    validity = pa.py_buffer(np.packbits(~null, bitorder="little")) if null.any() else None
    return pl.Series(pa.Array.from_buffers(type, len(null), [validity, *map(pa.py_buffer, buffers)]))


def _number(memory: Memory, values: Values, type: WireType) -> pl.Series:
    numbers = memory.read(PLAIN_NUMBERS[type.name], values.starts)
    return _series(pa.from_numpy_dtype(numbers.dtype), values.null, numbers)


def _bit(memory: Memory, values: Values, type: WireType) -> pl.Series:
    return _series(pa.bool_(), values.null, np.packbits(memory.bytes[values.starts] != 0, bitorder="little"))


def _money(memory: Memory, values: Values, type: WireType) -> pl.Series:
    units = memory.length("<i4", values.starts)
    if type.size == 8:
        units = units << 32 | memory.length("<u4", values.starts + 4)
    return _series(pa.decimal128(19, 4), values.null, np.stack([units, units >> 63], axis=1))


def _decimal(memory: Memory, values: Values, type: WireType) -> pl.Series:
    magnitude_bytes = np.maximum(values.ends - values.starts - 1, 0)
    masks = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
    low = memory.read("<u8", values.starts + 1) & masks[np.minimum(magnitude_bytes, 8)]
    high = memory.read("<u8", values.starts + 9) & masks[np.maximum(magnitude_bytes - 8, 0)]
    negative = memory.bytes[values.starts] == 0
    if negative.any():
        low, high = negated(low, high, negative)
    return _series(pa.decimal128(type.precision, type.scale), values.null, np.stack([low, high], axis=1))


def negated(low: NDArray[Any], high: NDArray[Any], where: Mask) -> tuple[NDArray[Any], NDArray[Any]]:
    """Two's complement of 128-bit numbers held as unsigned halves."""
    return np.where(where, ~low + np.uint64(1), low), np.where(where, ~high + (low == 0), high)


def _datetime(memory: Memory, values: Values, type: WireType) -> pl.Series:
    if type.size == 4:
        days, clock = memory.length("<u2", values.starts), memory.length("<u2", values.starts + 2) * 60_000
    else:
        days, clock = memory.length("<i4", values.starts), (memory.length("<u4", values.starts + 4) * 10 + 1) // 3
    microseconds = (days - DAYS_FROM_1900) * MICROSECONDS_PER_DAY + clock * 1000
    return _series(pa.timestamp("us"), values.null, np.where(values.null, 0, microseconds))


def _days(memory: Memory, positions: Numbers) -> Numbers:
    return (memory.length("<u4", positions) & 0xFFFFFF) - DAYS_FROM_YEAR_1


def _date(memory: Memory, values: Values, type: WireType) -> pl.Series:
    return _series(pa.date32(), values.null, np.where(values.null, 0, _days(memory, values.starts)).astype(np.int32))


def _moment(memory: Memory, values: Values, type: WireType) -> pl.Series:
    width = time_bytes(type.scale)
    ticks = (memory.read("<i8", values.starts) & (2 ** (8 * width) - 1)) * 10 ** (7 - type.scale)
    if type.name == "time":
        ticks = np.minimum(ticks, TICKS_PER_DAY - 1)  # Babelfish rounds the last tick up to 24:00.
        return _series(pa.time64("ns"), values.null, np.where(values.null, 0, ticks * 100))
    ticks += _days(memory, values.starts + width) * TICKS_PER_DAY
    utc = _series(pa.int64(), values.null, np.where(values.null, 0, ticks))
    if type.name == "datetime2":
        return utc
    return with_offsets(utc, _series(pa.int16(), values.null, memory.read("<i2", values.starts + width + 3)))


def _guid(memory: Memory, values: Values, type: WireType) -> pl.Series:
    count = len(values.starts)
    ordered = memory.read("V16", values.starts).view(np.uint8).reshape(count, 16)[:, GUID_ORDER]
    text = np.full((count, 36), ord("-"), np.uint8)
    text[:, GUID_DIGITS] = np.frombuffer(ordered.tobytes().hex().upper().encode(), np.uint8).reshape(count, 32)
    return _series(pa.large_string(), values.null, np.arange(count + 1, dtype=np.int64) * 36, text)


def _joined(memory: Memory, values: Values, type: WireType) -> tuple[Numbers, NDArray[np.uint8]]:
    """Return a column's values end to end, with the offset of each."""
    if type.framing is Framing.CHUNKS:
        starts, ends, lengths = chunks_of(memory, values)
    else:
        starts, ends, lengths = values.starts, values.ends, values.ends - values.starts
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    if not offsets[-1]:
        return offsets, np.zeros(0, np.uint8)
    # Seen as an Arrow array, the memory holds a value, then what lies between, then a value...
    bounds = np.stack([starts, ends], axis=1)
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(memory.data)]
    alternating = pa.Array.from_buffers(pa.large_binary(), 2 * len(starts) - 1, buffers)
    even = pa.py_buffer(np.arange(0, 2 * len(starts), 2, dtype=np.int64))
    data = alternating.take(pa.Array.from_buffers(pa.int64(), len(starts), [None, even])).buffers()[2]
    return offsets, np.frombuffer(data, np.uint8, int(offsets[-1]))


def _binary(memory: Memory, values: Values, type: WireType) -> pl.Series:
    return _series(pa.large_binary(), values.null, *_joined(memory, values, type))


def _text(memory: Memory, values: Values, type: WireType) -> tuple[pl.Series, pl.Series | None]:
    offsets, data = _joined(memory, values, type)
    with suppress(UnicodeError):
        return _series(pa.large_string(), values.null, *_as_utf8(offsets, data, type.code_page)), None
    whole = data.tobytes()
    texts: list[str | None] = []
    for start, end, null in zip(offsets[:-1].tolist(), offsets[1:].tolist(), values.null.tolist(), strict=True):
        try:
            texts.append(None if null else code_pages.decode(whole[start:end], type.code_page))
        except UnicodeError:
            texts.append(None)
    column = pl.Series(texts, dtype=pl.String)
    damaged = column.is_null() & ~pl.Series(values.null)
    return column, damaged if damaged.any() else None


def _as_utf8(offsets: Numbers, data: NDArray[np.uint8], code_page: int) -> tuple[Numbers, Any]:
    """Recode all the values at once. Raises UnicodeError if they must be taken one by one."""
    units: NDArray[Any] = data
    if code_page == UTF_16:
        if (offsets & 1).any():
            raise UnicodeError
        offsets, units = offsets >> 1, data.view("<u2")
    if units.max(initial=0) < 0x80:
        return offsets, units.astype(np.uint8, copy=False)
    text = code_pages.decode(data.tobytes(), code_page)
    if code_page != UTF_16:
        if len(text) != len(data):
            raise UnicodeError
        units = np.frombuffer(text.encode("utf-16-le"), "<u2")
    elif (units[offsets[offsets < len(units)]] & 0xFC00 == 0xDC00).any():
        raise UnicodeError  # One value ends with half a character, and the next starts with the other half.
    places = np.flatnonzero(units >= 0x80)
    wide = units[places]
    growth = np.append(0, np.cumsum(1 + ((wide >= 0x800) & (wide & 0xF800 != 0xD800))))
    return offsets + growth[np.searchsorted(places, offsets)], text.encode()


def _variant(memory: Memory, values: Values, type: WireType) -> pl.Series:
    bounds = zip(values.starts.tolist(), values.ends.tolist(), strict=True)
    found = (decode(memory.data[start:end], type) if end > start else None for start, end in bounds)
    return pl.Series([_variant_text(value) for value in found], dtype=pl.String)


def _variant_text(value: object) -> str | None:
    type = value_type(value)
    if type is None or isinstance(value, str):
        return None if value is None else str(value)
    if type.kind is Kind.DATE:
        offset = getattr(value, "tzinfo", None)
        type = DataType(Kind.DBTIMESTAMPOFFSET if offset else Kind.DBTIMESTAMP2, scale=7)
    return f"{value:f}" if type.kind is Kind.DECIMAL else formatter(type, 1033)(value)


_DECODERS: dict[str, Callable[[Memory, Values, WireType], pl.Series]] = {
    **dict.fromkeys(PLAIN_NUMBERS, _number),
    "bit": _bit,
    **dict.fromkeys(["smallmoney", "money"], _money),
    **dict.fromkeys(["decimal", "numeric"], _decimal),
    **dict.fromkeys(["smalldatetime", "datetime"], _datetime),
    "date": _date,
    **dict.fromkeys(["time", "datetime2", "datetimeoffset"], _moment),
    "uniqueidentifier": _guid,
    "sql_variant": _variant,
}
