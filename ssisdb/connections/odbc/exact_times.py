"""SQL Server's times through its ODBC drivers. By itself pyodbc drops their seventh digit, and reads no offset."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time, timedelta, timezone
from typing import Any

from ssisdb.connections.sqlserver.values import decode
from ssisdb.connections.sqlserver.wire_types import Framing, WireType
from ssisdb.datatypes.formatting import iso_text
from ssisdb.datatypes.moments import PreciseDateTime, with_seventh_digit

_TIMESTAMP, _TIME2, _TIMESTAMP_OFFSET = 93, -154, -155
_AS_DATETIME2 = (_TIMESTAMP, 27, 7)
_MOMENT, _CLOCK, _OFFSET = struct.Struct("=6hI"), struct.Struct("@3HI"), struct.Struct("=2h")
_AS_IN_TDS = {4: WireType("smalldatetime", Framing.FIXED, 4), 8: WireType("datetime", Framing.FIXED, 8)}


def read_offsets(connection: Any) -> None:
    """They come as text."""
    connection.add_output_converter(_TIMESTAMP_OFFSET, lambda data: data and _offset_text(data))


def bind(cursor: Any, values: Sequence[object]) -> Sequence[object]:
    """Text that is declared a datetime2 keeps its digits, and still goes into a datetime column."""
    # FreeTDS gets dates before 1753 wrong unless they are plain text. No datetime column takes those.
    values = [iso_text(value, 7) if isinstance(value, datetime) and value.year < 1753 else value for value in values]
    cursor.setinputsizes([_AS_DATETIME2 if isinstance(value, PreciseDateTime) else None for value in values])
    return [iso_text(value, 7) if isinstance(value, PreciseDateTime) else value for value in values]


@contextmanager
def fetching(connection: Any) -> Iterator[None]:
    """Only while it fetches, because pyodbc describes each column that has a converter as text."""
    connection.add_output_converter(_TIMESTAMP, lambda data: data and _timestamp(data))
    connection.add_output_converter(_TIME2, lambda data: data and _time(data))
    try:
        yield
    finally:
        connection.remove_output_converter(_TIMESTAMP)
        connection.remove_output_converter(_TIME2)


def _moment(data: bytes, zone: timezone | None = None) -> datetime:
    year, month, day, hour, minute, second, nanoseconds = _MOMENT.unpack_from(data)
    moment = datetime(year, month, day, hour, minute, second, nanoseconds // 1000, zone)
    return with_seventh_digit(moment, nanoseconds // 100 % 10)


def _timestamp(data: bytes) -> object:
    return decode(data, _AS_IN_TDS[len(data)]) if len(data) in _AS_IN_TDS else _moment(data)


def _time(data: bytes) -> time:
    hour, minute, second, nanoseconds = _CLOCK.unpack(data)
    return with_seventh_digit(time(hour, minute, second, nanoseconds // 1000), nanoseconds // 100 % 10)


def _offset_text(data: bytes) -> str:
    hours, minutes = _OFFSET.unpack_from(data, _MOMENT.size)
    return iso_text(_moment(data, timezone(timedelta(hours=hours, minutes=minutes))), 7)
