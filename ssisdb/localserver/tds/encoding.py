"""Types and values written for a client.

Values are written a column at a time, since a comprehension over many is much faster than a call for each.
"""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from ssisdb.localserver.tds import type_codes
from ssisdb.localserver.tds.fields import long_text, short_text
from ssisdb.localserver.values import decimals, guid, metadata, temporal, text, variant
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import layouts
from ssisdb.localserver.values.temporal import DAY, EPOCH, MINUTE
from ssisdb.localserver.values.types import Kind, SqlType

ColumnEncoder = Callable[[Sequence[Any]], list[bytes]]

_NULL = b"\0"
_SHORT_NULL = b"\xff\xff"
_PLP_NULL = b"\xff" * 8
_PLP_END = bytes(4)
_TEXT_POINTER = b"\x10" + bytes(16 + 8)
_NULLABLE_CODES = {of.kind: bytes(key) for key, of in type_codes.NULLABLE.items()}
_FIXED_CODES = {of.kind: code for code, of in type_codes.FIXED.items()}
_CLASSES = {Kind.HIERARCHYID: "SqlHierarchyId", Kind.GEOMETRY: "SqlGeometry", Kind.GEOGRAPHY: "SqlGeography"}
_ASSEMBLY = (
    "Microsoft.SqlServer.Types.{}, Microsoft.SqlServer.Types, Version=11.0.0.0, Culture=neutral, "
    "PublicKeyToken=89845dcd8080cc91"
)
_short = struct.Struct("<H").pack
_plp_start = struct.Struct("<QI").pack


def _sent_as(of: SqlType) -> SqlType:
    if of.kind is Kind.NULL:
        return t.INT
    return SqlType(Kind.BINARY, 8) if of.kind is Kind.TIMESTAMP else of


@lru_cache(maxsize=1024)
def type_info(of: SqlType) -> bytes:
    """TYPE_INFO. Every type goes in its nullable form; a column's flags say whether it can be NULL."""
    of = _sent_as(of)
    kind = of.kind
    if kind in _NULLABLE_CODES:
        return _NULLABLE_CODES[kind]
    code = bytes([metadata.system_type_id(of)])
    collation = type_codes.collation_bytes(of.collation) if kind in t.TEXTS else b""
    if kind in t.DECIMALS:
        return code + bytes([17, of.precision, of.scale])
    if kind in t.TEMPORALS:
        return code if kind is Kind.DATE else code + bytes([of.scale])
    if kind in t.OLD_LOBS:
        return code + struct.pack("<I", 2**31 - (2 if kind is Kind.NTEXT else 1)) + collation
    if kind in t.CLR_TYPES:
        names = b"".join(map(short_text, ("master", "sys", of.name)))
        return code + _short(of.length % 65536) + names + long_text(_ASSEMBLY.format(_CLASSES[kind]))
    if kind is Kind.XML:
        return code + b"\0"
    if kind is Kind.SQL_VARIANT:
        return code + struct.pack("<I", 8009)
    return code + _short(type_codes.PLP if of.length == t.MAX else metadata.max_length(of)) + collation


@lru_cache(maxsize=1024)
def column_encoder(of: SqlType) -> ColumnEncoder:
    of = _sent_as(of)
    kind, size = of.kind, metadata.max_length(of)
    if kind in type_codes.FORMATS:
        pack = struct.Struct("<B" + type_codes.FORMATS[kind]).pack
        return lambda values: [_NULL if v is None else pack(size, v) for v in values]
    if kind is Kind.MONEY:
        pack = struct.Struct("<BiI").pack
        return lambda values: [_NULL if v is None else pack(8, v >> 32, v & 0xFFFFFFFF) for v in values]
    if kind in t.DECIMALS:
        return _decimal_encoder(of, size)
    if kind in t.TEMPORALS:
        return _temporal_encoder(of, size)
    if kind is Kind.UNIQUEIDENTIFIER:
        return lambda values: [_NULL if v is None else b"\x10" + guid.to_bytes(v) for v in values]
    if kind is Kind.SQL_VARIANT:
        return lambda values: [bytes(4) if v is None else _variant(v) for v in values]
    return _sequence_encoder(of)


def _decimal_encoder(of: SqlType, size: int) -> ColumnEncoder:
    if not of.is_wide:
        pack = struct.Struct("<B?I" if size == 5 else "<B?Q").pack
        return lambda values: [_NULL if v is None else pack(size, v >= 0, abs(v)) for v in values]
    starts = bytes([size, 0]), bytes([size, 1])
    return lambda values: [
        _NULL if v is None else starts[v >= 0] + abs(v).to_bytes(size - 1, "little")
        for v in map(decimals.unpack, values)
    ]


def _temporal_encoder(of: SqlType, size: int) -> ColumnEncoder:
    if of.kind is Kind.DATE:
        pack = struct.Struct("<I").pack
        return lambda values: [_NULL if v is None else pack(v // DAY << 8 | 3) for v in values]
    if of.kind is Kind.DATETIME:
        pack, to_300ths = struct.Struct("<BiI").pack, temporal.to_300ths
        return lambda values: [_NULL if v is None else pack(8, (v - EPOCH) // DAY, to_300ths(v % DAY)) for v in values]
    if of.kind is Kind.SMALLDATETIME:
        pack = struct.Struct("<BHH").pack
        return lambda values: [_NULL if v is None else pack(4, (v - EPOCH) // DAY, v % DAY // MINUTE) for v in values]
    start = bytes([size])
    if of.kind is Kind.DATETIME2:
        unit, shift = 10 ** (7 - of.scale), 8 * layouts.time_size(of.scale)
        return lambda values: [
            _NULL if v is None else start + (v // DAY << shift | v % DAY // unit).to_bytes(size, "little")
            for v in values
        ]
    return lambda values: [_NULL if v is None else start + layouts.scaled_to_bytes(v, of) for v in values]


def _sequence_encoder(of: SqlType) -> ColumnEncoder:
    encode: Callable[[Any], bytes] = bytes
    if of.kind in t.UNICODE or of.kind is Kind.XML:
        encode = text.encode_utf16
    elif of.kind in t.TEXTS:
        encode = text.encode_code_page
    if of.kind in t.OLD_LOBS:
        return lambda values: [_NULL if v is None else _with_text_pointer(encode(v)) for v in values]
    if of.length == t.MAX or of.kind in t.CLR_TYPES:
        return lambda values: [_PLP_NULL if v is None else _chunked(encode(v)) for v in values]
    return lambda values: [_SHORT_NULL if v is None else _short(len(data := encode(v))) + data for v in values]


def _with_text_pointer(data: bytes) -> bytes:
    return _TEXT_POINTER + len(data).to_bytes(4, "little") + data


def _chunked(data: bytes) -> bytes:
    return b"".join((_plp_start(len(data), len(data)), data, _PLP_END)) if data else _plp_start(0, 0)


def _variant(value: str) -> bytes:
    base, inner = variant.unpack(value)
    data = column_encoder(base)([inner])[0]
    if base.kind in t.STRINGS or base.kind in t.BINARIES:
        collation = type_codes.collation_bytes(base.collation) if base.kind in t.STRINGS else b""
        properties, data = collation + _short(metadata.max_length(base)), data[2:]
    elif base.kind in t.DECIMALS:
        properties, data = bytes([base.precision, base.scale]), data[1:].ljust(17, b"\0")
    else:
        properties, data = bytes([base.scale] if base.kind in t.SCALED_TEMPORALS else []), data[1:]
    code = _FIXED_CODES.get(base.kind) or metadata.system_type_id(base)
    body = bytes([code, len(properties)]) + properties + data
    return len(body).to_bytes(4, "little") + body
