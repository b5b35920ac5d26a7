"""Conversions to the binary types and to uniqueidentifier."""

import re
import struct
from typing import Any
from uuid import UUID

from ssisdb.localserver.values import decimals, guid, text
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import layouts
from ssisdb.localserver.values.conversions.rules import failure, unconvertible, unsupported_style
from ssisdb.localserver.values.metadata import max_length
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import Kind, SqlType

_GUID = re.compile(r"(\{)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?(1)\})", re.IGNORECASE)
_HEX = re.compile(r"(?:[0-9a-fA-F]{2})*+")


def function(source: SqlType, target: SqlType, style: int | None) -> Converter | None:
    if target.kind is Kind.UNIQUEIDENTIFIER:
        if source.kind in t.TEXTS:
            return _parse_guid
        return lambda value: guid.from_bytes(value[:16].ljust(16, b"\0"))
    length, fixed = target.length, target.kind in (Kind.BINARY, Kind.TIMESTAMP)
    if source.kind in t.BINARIES and not fixed and (length == t.MAX or 0 < source.length <= length):
        return None
    is_number = source.kind in t.NUMBERS or source.kind in t.OLD_DATETIMES

    def to_binary(value: Any) -> bytes:
        data = _from_hex(value, source, target, style) if style and source.kind in t.TEXTS else to_bytes(value, source)
        if length == t.MAX:
            return data
        data = data[-length:] if is_number and source.kind not in t.DECIMALS else data[:length]
        if not fixed:
            return data
        return data.rjust(length, b"\0") if is_number else data.ljust(length, b"\0")

    return to_binary


def to_bytes(value: Any, of: SqlType) -> bytes:
    """All the bytes of a value."""
    kind = of.kind
    if kind in t.TEXTS:
        return text.encode_utf16(value) if kind in t.UNICODE else text.encode_code_page(value)
    if kind is Kind.XML:
        return b"\xff\xfe" + text.encode_utf16(value)
    if kind in t.DECIMALS:
        scaled = decimals.unpack(value)
        size = max(4, (abs(scaled).bit_length() + 31) // 32 * 4)
        return bytes([of.precision, of.scale, 0, scaled >= 0]) + abs(scaled).to_bytes(size, "little")
    if kind in t.EXACT_NUMBERS:
        return int(value).to_bytes(max_length(of), signed=value < 0)
    if kind in t.FLOATS:
        return struct.pack(">f" if kind is Kind.REAL else ">d", value)
    if kind in t.TEMPORALS:
        return layouts.temporal_to_binary(value, of)
    return guid.to_bytes(value) if kind is Kind.UNIQUEIDENTIFIER else bytes(value)


def _from_hex(value: str, source: SqlType, target: SqlType, style: int) -> bytes:
    if style not in (1, 2):
        raise unsupported_style(style, source, target)
    digits = value.rstrip(" ")[2 if style == 1 else 0 :]
    if (style == 1 and value and value[:2].lower() != "0x") or not _HEX.fullmatch(digits):
        raise unconvertible(source, target)
    return bytes.fromhex(digits)


def _parse_guid(value: str) -> bytes:
    match = _GUID.match(value)
    if not match:
        raise failure(8169, "Conversion failed when converting from a character string to uniqueidentifier.", 2)
    return guid.from_uuid(UUID(match[2]))
