"""Single values to and from their TDS bytes."""

import math
import struct
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Context, Decimal
from typing import Any
from uuid import UUID

from ssisdb.connections.sqlserver.stream import Reader
from ssisdb.connections.sqlserver.wire_types import UTF_16, Framing, WireType, time_bytes, variant_type
from ssisdb.datatypes import code_pages
from ssisdb.datatypes.moments import TICKS_PER_DAY, TICKS_PER_SECOND, seventh_digit, with_seventh_digit
from ssisdb.errors import SsisError

NULL_CHUNKS, UNKNOWN_LENGTH = 2**64 - 1, 2**64 - 2
_YEAR_1, _YEAR_1900 = datetime(1, 1, 1), datetime(1900, 1, 1)
_EXACT = Context(prec=80)
_NULLS = {Framing.BYTE: b"\0", Framing.SHORT: b"\xff" * 2, Framing.CHUNKS: b"\xff" * 8}


def read_bytes(reader: Reader, framing: Framing, size: int) -> bytes | None:
    if framing is Framing.BYTE:
        length = reader.byte()
        return reader.take(length) if length else None
    if framing is Framing.FIXED:
        return reader.take(size)
    if framing is Framing.SHORT:
        length = reader.number(2)
        return None if length == 0xFFFF else reader.take(length)
    if framing is Framing.CHUNKS:
        if reader.number(8) == NULL_CHUNKS:
            return None
        return b"".join(iter(lambda: reader.take(reader.number(4)), b""))
    if framing is Framing.LONG:
        return reader.take(reader.number(4)) or None
    pointer = reader.byte()
    return reader.take(pointer + 8) and reader.take(reader.number(4)) if pointer else None


def read_value(reader: Reader, type: WireType) -> object:
    data = read_bytes(reader, type.framing, type.size)
    return None if data is None else decode(data, type)


def decode(data: bytes, type: WireType) -> object:
    if type.code_page == UTF_16:
        return data.decode("utf-16-le", "surrogatepass")
    if type.code_page:
        return code_pages.decode(data, type.code_page, "surrogateescape")
    decoder = _DECODERS.get(type.name)
    return decoder(data, type) if decoder else data


def _signed(data: bytes, type: WireType) -> int:
    return int.from_bytes(data, "little", signed=True)


def _scaled(number: int, scale: int) -> Decimal:
    return Decimal(number).scaleb(-scale, _EXACT)


def _decimal(data: bytes, type: WireType) -> Decimal:
    number = int.from_bytes(data[1:], "little")
    return _scaled(number if data[0] else -number, type.scale)


def _datetime(data: bytes, type: WireType) -> datetime:
    days, three_hundredths = struct.unpack("<iI", data)
    return _YEAR_1900 + timedelta(days, milliseconds=(three_hundredths * 10 + 1) // 3)


def _smalldatetime(data: bytes, type: WireType) -> datetime:
    days, minutes = struct.unpack("<HH", data)
    return _YEAR_1900 + timedelta(days, minutes=minutes)


def _moment(data: bytes, type: WireType) -> object:
    width = time_bytes(type.scale)
    ticks = int.from_bytes(data[:width], "little") * 10 ** (7 - type.scale)
    days = int.from_bytes(data[width : width + 3], "little")
    offset = timedelta(minutes=_signed(data[width + 3 :], type))
    moment = _YEAR_1 + (timedelta(days, microseconds=ticks // 10) + offset)
    if type.name == "time":
        return with_seventh_digit(moment.time(), ticks % 10)
    return with_seventh_digit(
        moment if type.name == "datetime2" else moment.replace(tzinfo=timezone(offset)), ticks % 10
    )


def _variant(data: bytes, type: WireType) -> object:
    start = 2 + data[1]
    return decode(data[start:], variant_type(data[0], data[2:start]))


_DECODERS: dict[str, Callable[[bytes, WireType], object]] = {
    "bit": lambda data, _: data != b"\0",
    "tinyint": lambda data, _: data[0],
    **dict.fromkeys(["smallint", "int", "bigint"], _signed),
    "real": lambda data, _: struct.unpack("<f", data)[0],
    "float": lambda data, _: struct.unpack("<d", data)[0],
    "smallmoney": lambda data, type: _scaled(_signed(data, type), 4),
    "money": lambda data, type: _scaled(_signed(data[4:] + data[:4], type), 4),
    **dict.fromkeys(["decimal", "numeric"], _decimal),
    "uniqueidentifier": lambda data, _: UUID(bytes_le=data),
    "smalldatetime": _smalldatetime,
    "datetime": _datetime,
    "date": lambda data, _: date.fromordinal(int.from_bytes(data, "little") + 1),
    **dict.fromkeys(["time", "datetime2", "datetimeoffset"], _moment),
    "sql_variant": _variant,
}


def encode(value: Any, type: WireType) -> bytes:
    """Return the bytes of a value that is not NULL, without its length."""
    if type.code_page == UTF_16:
        return str.encode(value, "utf-16-le", "surrogatepass")
    if type.code_page:
        return code_pages.encode(value, type.code_page)
    encoder = _ENCODERS.get(type.name)
    return encoder(value, type) if encoder else bytes(value)


def framed(data: bytes | None, framing: Framing) -> bytes:
    if data is None:
        return _NULLS[framing]
    if framing is Framing.CHUNKS:
        chunk = struct.pack("<I", len(data)) + data if data else b""
        return struct.pack("<Q", len(data)) + chunk + b"\0\0\0\0"
    return len(data).to_bytes(1 if framing is Framing.BYTE else 2, "little") + data


def _unscaled(value: Decimal | int, scale: int) -> int:
    return int(Decimal(value).scaleb(scale, _EXACT))


def _from_float(value: float, type: WireType) -> bytes:
    if not math.isfinite(value):
        raise SsisError(f"SQL Server has no value for {value}.")
    return struct.pack("<f" if type.size == 4 else "<d", value)


def _from_decimal(value: Decimal | int, type: WireType) -> bytes:
    number = _unscaled(value, type.scale)
    return bytes([number >= 0]) + abs(number).to_bytes(type.size - 1, "little")


def _from_money(value: Decimal, type: WireType) -> bytes:
    data = _unscaled(value, 4).to_bytes(8, "little", signed=True)
    return data[4:] + data[:4]


def _ticks_of_day(value: datetime | time) -> int:
    seconds = value.hour * 3600 + value.minute * 60 + value.second
    return seconds * TICKS_PER_SECOND + value.microsecond * 10 + seventh_digit(value)


def _from_datetime(value: datetime, type: WireType) -> bytes:
    carry, rest = divmod((_ticks_of_day(value) * 3 + 50_000) // 100_000, 86400 * 300)
    return struct.pack("<iI", value.toordinal() - _YEAR_1900.toordinal() + carry, rest)


def _from_moment(value: datetime | time, type: WireType) -> bytes:
    ticks, tail = _ticks_of_day(value), b""
    if isinstance(value, datetime):
        minutes = (value.utcoffset() or timedelta()) // timedelta(minutes=1) if type.name == "datetimeoffset" else 0
        days, ticks = divmod(
            (value.toordinal() - 1) * TICKS_PER_DAY + ticks - minutes * 60 * TICKS_PER_SECOND, TICKS_PER_DAY
        )
        tail = days.to_bytes(3, "little") + (struct.pack("<h", minutes) if type.name == "datetimeoffset" else b"")
    units: int = ticks // 10 ** (7 - type.scale)
    return units.to_bytes(time_bytes(type.scale), "little") + tail


_ENCODERS: dict[str, Callable[[Any, WireType], bytes]] = {
    **dict.fromkeys(["bit", "tinyint"], lambda value, _: bytes([value])),
    **dict.fromkeys(
        ["smallint", "int", "bigint"], lambda value, type: value.to_bytes(type.size, "little", signed=True)
    ),
    **dict.fromkeys(["real", "float"], _from_float),
    "money": _from_money,
    "numeric": _from_decimal,
    "uniqueidentifier": lambda value, _: value.bytes_le,
    "datetime": _from_datetime,
    "date": lambda value, _: (value.toordinal() - 1).to_bytes(3, "little"),
    **dict.fromkeys(["time", "datetime2", "datetimeoffset"], _from_moment),
}
