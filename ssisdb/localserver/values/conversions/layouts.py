"""The bytes of dates and times. A cast to binary and the wire agree on them but for order and a leading scale."""

from collections.abc import Callable
from typing import Any

from ssisdb.localserver.values import temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.metadata import max_length
from ssisdb.localserver.values.temporal import DAY, EPOCH, MINUTE
from ssisdb.localserver.values.types import Kind, SqlType


def time_size(scale: int) -> int:
    return 3 + (scale > 2) + (scale > 4)


def scaled_to_bytes(value: Any, of: SqlType) -> bytes:
    """A time, datetime2 or datetimeoffset: the time of day, the day, then the offset."""
    ticks, offset = temporal.unpack_offset(value) if of.kind is Kind.DATETIMEOFFSET else (value, 0)
    days, rest = divmod(ticks, DAY)
    data: bytes = (rest // 10 ** (7 - of.scale)).to_bytes(time_size(of.scale), "little")
    if of.kind is not Kind.TIME:
        data += days.to_bytes(3, "little")
    return data + offset.to_bytes(2, "little", signed=True) if of.kind is Kind.DATETIMEOFFSET else data


def scaled_reader(of: SqlType) -> Callable[[bytes], int | str]:
    """The reverse of `scaled_to_bytes`, which raises ValueError for bytes that are no such value."""
    bits, size, has_offset = 8 * time_size(of.scale), max_length(of), of.kind is Kind.DATETIMEOFFSET
    mask: int = 2**bits - 1
    unit: int = 10 ** (7 - of.scale)

    def read(data: bytes) -> int | str:
        number = int.from_bytes(data, "little")
        rest = (number & mask) * unit
        ticks = (number >> bits & 0xFFFFFF) * DAY + rest
        if len(data) != size or rest >= DAY or ticks >= temporal.END:
            raise ValueError(f"not a {of}")
        if not has_offset:
            return ticks
        offset = int.from_bytes(data[-2:], "little", signed=True)
        if abs(offset) > temporal.MAX_OFFSET_MINUTES or not 0 <= ticks + offset * MINUTE < temporal.END:
            raise ValueError(f"not a {of}")
        return temporal.pack_offset(ticks, offset)

    return read


def from_days_and_time(days: int, time: int, of: SqlType) -> int | str:
    """A datetime from days since 1900 and 300ths of a second, or a smalldatetime from days and minutes."""
    rest = temporal.from_300ths(time) if of.kind is Kind.DATETIME else time * MINUTE
    first, end = temporal.RANGES[of.kind]
    ticks = EPOCH + days * DAY + rest
    if rest > DAY or not first <= ticks < end:
        raise ValueError(f"not a {of}")
    return ticks


def temporal_to_binary(value: Any, of: SqlType) -> bytes:
    if of.kind in t.SCALED_TEMPORALS:
        return bytes([of.scale]) + scaled_to_bytes(value, of)
    if of.kind is Kind.DATE:
        return int(value // DAY).to_bytes(3, "little")
    days, rest = divmod(int(value) - EPOCH, DAY)
    if of.kind is Kind.DATETIME:
        return days.to_bytes(4, signed=True) + temporal.to_300ths(rest).to_bytes(4)
    return days.to_bytes(2) + (rest // MINUTE).to_bytes(2)


def temporal_from_binary(data: bytes, of: SqlType) -> int | str:
    if of.kind in t.OLD_DATETIMES:
        half = max_length(of) // 2
        data = data[-2 * half :].rjust(2 * half, b"\0")
        return from_days_and_time(int.from_bytes(data[:half], signed=half == 4), int.from_bytes(data[half:]), of)
    result = None
    if of.kind is Kind.DATE and len(data) >= 3:
        result = temporal.fit(int.from_bytes(data[:3], "little") * DAY, 0, of)
    elif of.kind is not Kind.DATE and data and data[0] <= 7:
        stored = SqlType(of.kind, scale=data[0])
        value = scaled_reader(stored)(data[1 : 1 + max_length(stored)])
        result = temporal.fit(*temporal.local(value, stored), of)
    if result is None:
        raise ValueError(f"not a {of}")
    return result
