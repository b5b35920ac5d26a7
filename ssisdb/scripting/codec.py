"""Values on the wire to the host: a tag, which is a .NET TypeCode where there is one, then the value."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import IntEnum
from typing import Any
from uuid import UUID

from ssisdb.datatypes.moments import FIRST_TICK, datetime_at, offset_minutes, ticks_of, time_at
from ssisdb.datatypes.variables import DB_NULL
from ssisdb.errors import SsisError


class Tag(IntEnum):
    EMPTY = 0
    OBJECT = 1
    DBNULL = 2
    BOOLEAN = 3
    CHAR = 4
    SBYTE = 5
    BYTE = 6
    INT16 = 7
    UINT16 = 8
    INT32 = 9
    UINT32 = 10
    INT64 = 11
    UINT64 = 12
    SINGLE = 13
    DOUBLE = 14
    DECIMAL = 15
    DATETIME = 16
    STRING = 18
    BYTES = 20
    LIST = 21
    GUID = 22
    TIME = 23
    OFFSET = 24
    TABLE = 25


@dataclass(frozen=True, slots=True)
class Tagged:
    """A value whose .NET type its Python type does not settle."""

    tag: Tag
    value: Any


class SizedInteger(int):
    """An integer from a script that is no Int32, so that an Object variable gives it back as it came."""

    tag = Tag.INT64


_COUNT, _LONG, _UNSIGNED, _DOUBLE = (struct.Struct(f"<{code}") for code in "iqQd")
_MAX_DECIMAL = 2**96
_TAGS: tuple[tuple[Any, Tag], ...] = (
    (str, Tag.STRING),
    (list | tuple, Tag.LIST),
    (bool, Tag.BOOLEAN),
    (float, Tag.DOUBLE),
    (bytes | memoryview, Tag.BYTES),
    (Decimal, Tag.DECIMAL),
    (date, Tag.DATETIME),
    (time, Tag.TIME),
    (UUID, Tag.GUID),
)


def encode(value: object) -> bytearray:
    out = bytearray()
    _write(out, value)
    return out


def _tag_of(value: object) -> Tag:
    if value is None or value is DB_NULL:
        return Tag.EMPTY if value is None else Tag.DBNULL
    if isinstance(value, datetime) and value.tzinfo:
        return Tag.OFFSET
    for python_type, tag in _TAGS:
        if isinstance(value, python_type):
            return tag
    if isinstance(value, SizedInteger):
        return value.tag
    if isinstance(value, int):
        return Tag.INT32 if -(2**31) <= value < 2**31 else Tag.INT64 if value < 2**63 else Tag.UINT64
    raise SsisError(f"A value of the type {type(value).__name__} cannot be given to a script.")


def _write(out: bytearray, value: Any) -> None:
    tag, value = (value.tag, value.value) if isinstance(value, Tagged) else (_tag_of(value), value)
    out.append(tag)
    if tag in _PACKERS:
        out += _PACKERS[tag](value)
    elif tag is Tag.LIST:
        out += _COUNT.pack(len(value))
        for item in value:
            _write(out, item)
    else:
        _write_table(out, *value)


def _write_table(out: bytearray, names: Sequence[str], tags: Sequence[Tag], rows: Sequence[Sequence[Any]]) -> None:
    _write(out, list(names))
    _write(out, [int(tag) for tag in tags])
    out += _COUNT.pack(len(rows))
    columns = [(bytes([tag]), _PACKERS[tag]) for tag in tags]
    null = bytes([Tag.DBNULL])
    for row in rows:
        for (tag, pack), value in zip(columns, row, strict=True):
            out += null if value is None else tag + pack(value)


def _counted(data: bytes) -> bytes:
    return _COUNT.pack(len(data)) + data


def _text(value: object) -> bytes:
    return _counted(str(value).encode(errors="replace"))


def _decimal(value: Decimal) -> bytes:
    if abs(value) >= _MAX_DECIMAL:
        raise SsisError("A number is too large for a script's Decimal, which holds 29 digits.")
    return _text(f"{value:f}")


def _moment(value: date) -> bytes:
    return _LONG.pack(ticks_of(value) - FIRST_TICK)


_PACKERS: dict[Tag, Callable[[Any], bytes]] = {
    **{tag: _LONG.pack for tag in Tag if Tag.BOOLEAN <= tag <= Tag.INT64},
    **dict.fromkeys((Tag.EMPTY, Tag.DBNULL), lambda _: b""),
    **dict.fromkeys((Tag.STRING, Tag.GUID), _text),
    **dict.fromkeys((Tag.SINGLE, Tag.DOUBLE), _DOUBLE.pack),
    Tag.UINT64: _UNSIGNED.pack,
    Tag.OBJECT: _COUNT.pack,
    Tag.DECIMAL: _decimal,
    Tag.BYTES: _counted,
    Tag.DATETIME: _moment,
    Tag.OFFSET: lambda value: _moment(value) + _LONG.pack(offset_minutes(value)),
    Tag.TIME: lambda value: _LONG.pack(ticks_of(value)),
}


def decode(read: Callable[[int], bytes], adopt: Callable[[int, str], object]) -> Any:
    """Read one value. `adopt` gets the number and type name of an object that stays in the host."""

    def number(layout: struct.Struct = _LONG) -> Any:
        return layout.unpack(read(layout.size))[0]

    def text() -> str:
        return read(number(_COUNT)).decode()

    def value() -> Any:
        match tag := read(1)[0]:
            case Tag.STRING:
                return text()
            case Tag.INT32:
                return number()
            case Tag.LIST:
                return [value() for _ in range(number(_COUNT))]
            case Tag.EMPTY | Tag.DBNULL:
                return None if tag == Tag.EMPTY else DB_NULL
            case Tag.BOOLEAN:
                return bool(number())
            case Tag.BYTES:
                return read(number(_COUNT))
            case Tag.OBJECT:
                return adopt(number(_COUNT), text())
            case Tag.SINGLE | Tag.DOUBLE:
                return number(_DOUBLE)
            case Tag.DECIMAL | Tag.GUID:
                return (Decimal if tag == Tag.DECIMAL else UUID)(text())
            case Tag.DATETIME | Tag.OFFSET:
                return datetime_at(number() + FIRST_TICK, number() if tag == Tag.OFFSET else None)
            case Tag.TIME:
                return time_at(number())
        integer = SizedInteger(number(_UNSIGNED if tag == Tag.UINT64 else _LONG))
        integer.tag = Tag(tag)
        return integer

    return value()
