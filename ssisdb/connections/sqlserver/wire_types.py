"""SQL Server's types as TDS describes them (MS-TDS 2.2.5), and the DT_ type of each."""

import struct
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from ssisdb.connections.sqlserver.collations import code_page_of
from ssisdb.connections.sqlserver.stream import Reader
from ssisdb.datatypes.types import DataType, Kind

MAX = 0xFFFF
MAX_INLINE_BYTES = 8000
UTF_16 = 1200


class Framing(Enum):
    """How a value's length is told."""

    FIXED = auto()
    BYTE = auto()
    SHORT = auto()
    CHUNKS = auto()
    TEXT_POINTER = auto()
    LONG = auto()


@dataclass(frozen=True, slots=True)
class WireType:
    name: str
    framing: Framing
    size: int  # in bytes, at most
    info: bytes = b""  # TYPE_INFO, for the types that we send
    precision: int = 0
    scale: int = 0
    code_page: int = 0  # of text; UTF_16 for the national types

    @property
    def declaration(self) -> str:
        if self.name in ("decimal", "numeric"):
            return f"{self.name}({self.precision},{self.scale})"
        if self.name in _SCALED_BYTES:
            return f"{self.name}({self.scale})"
        if self.name in _SIZED.values():
            return f"{self.name}({'max' if self.size == MAX else self.length})"
        return self.name

    @property
    def length(self) -> int:
        return self.size // 2 if self.code_page == UTF_16 else self.size

    @property
    def data_type(self) -> DataType:
        long = self.framing in (Framing.CHUNKS, Framing.TEXT_POINTER)
        if self.name == "sql_variant":
            return DataType(Kind.WSTR, 4000)
        if self.code_page == UTF_16:
            return DataType(Kind.NTEXT) if long else DataType(Kind.WSTR, self.length)
        if self.code_page:
            return DataType(Kind.TEXT if long else Kind.STR, 0 if long else self.size, code_page=self.code_page)
        if self.name in _KINDS:
            return DataType(_KINDS[self.name], precision=self.precision, scale=self.scale)
        return DataType(Kind.IMAGE) if long else DataType(Kind.BYTES, self.size)


_KINDS = {
    "bit": Kind.BOOL,
    "tinyint": Kind.UI1,
    "smallint": Kind.I2,
    "int": Kind.I4,
    "bigint": Kind.I8,
    "real": Kind.R4,
    "float": Kind.R8,
    "smallmoney": Kind.CY,
    "money": Kind.CY,
    "decimal": Kind.NUMERIC,
    "numeric": Kind.NUMERIC,
    "uniqueidentifier": Kind.GUID,
    "smalldatetime": Kind.DBTIMESTAMP,
    "datetime": Kind.DBTIMESTAMP,
    "date": Kind.DBDATE,
    "time": Kind.DBTIME2,
    "datetime2": Kind.DBTIMESTAMP2,
    "datetimeoffset": Kind.DBTIMESTAMPOFFSET,
}
_FIXED = {
    0x30: ("tinyint", 1),
    0x32: ("bit", 1),
    0x34: ("smallint", 2),
    0x38: ("int", 4),
    0x3A: ("smalldatetime", 4),
    0x3B: ("real", 4),
    0x3C: ("money", 8),
    0x3D: ("datetime", 8),
    0x3E: ("float", 8),
    0x7A: ("smallmoney", 4),
    0x7F: ("bigint", 8),
}
_NULLABLE = {
    0x24: {16: "uniqueidentifier"},
    0x26: {1: "tinyint", 2: "smallint", 4: "int", 8: "bigint"},
    0x68: {1: "bit"},
    0x6D: {4: "real", 8: "float"},
    0x6E: {4: "smallmoney", 8: "money"},
    0x6F: {4: "smalldatetime", 8: "datetime"},
}
_DECIMALS = {0x6A: "decimal", 0x6C: "numeric"}
_SCALED = {0x29: "time", 0x2A: "datetime2", 0x2B: "datetimeoffset"}
_SCALED_BYTES = {"time": 0, "datetime2": 3, "datetimeoffset": 5}  # after the time of day
_SIZED = {0xA5: "varbinary", 0xAD: "binary", 0xA7: "varchar", 0xAF: "char", 0xE7: "nvarchar", 0xEF: "nchar"}
_POINTED = {0x22: "image", 0x23: "text", 0x63: "ntext"}
_DATE, _VARIANT, _UDT, _XML = 0x28, 0x62, 0xF0, 0xF1


def read_type(reader: Reader) -> WireType:
    code = reader.byte()
    if code in _FIXED:
        name, size = _FIXED[code]
        return WireType(name, Framing.FIXED, size, bytes([code]))
    if code in _NULLABLE:
        size = reader.byte()
        return WireType(_NULLABLE[code][size], Framing.BYTE, size, bytes([code, size]))
    if code in _SIZED:
        name = _SIZED[code]
        details = reader.take(2 if "binary" in name else 7)
        size = int.from_bytes(details[:2], "little")
        framing = Framing.CHUNKS if size == MAX else Framing.SHORT
        return WireType(name, framing, size, bytes([code]) + details, code_page=_code_page(name, details[2:]))
    if code in _DECIMALS:
        _, precision, scale = reader.take(3)
        # A value that arrives may be shorter. We send all 17 bytes, as SqlClient does: fewer crash Babelfish's load.
        return WireType(_DECIMALS[code], Framing.BYTE, 17, bytes([code, 17, precision, scale]), precision, scale)
    if code == _DATE:
        return WireType("date", Framing.BYTE, 3, bytes([code]))
    if code in _SCALED:
        name, scale = _SCALED[code], reader.byte()
        return WireType(name, Framing.BYTE, time_bytes(scale) + _SCALED_BYTES[name], bytes([code, scale]), scale=scale)
    return _read_rare_type(code, reader)


def _read_rare_type(code: int, reader: Reader) -> WireType:
    if code in _POINTED:
        name, size = _POINTED[code], reader.number(4)
        collation = b"" if name == "image" else reader.take(5)
        for _ in range(reader.byte()):
            reader.text(2)
        return WireType(name, Framing.TEXT_POINTER, size, code_page=_code_page(name, collation))
    if code == _VARIANT:
        return WireType("sql_variant", Framing.LONG, reader.number(4))
    if code == _XML:
        for length_size in (1, 1, 2) if reader.byte() else ():
            reader.text(length_size)
        return WireType("xml", Framing.CHUNKS, MAX, code_page=UTF_16)
    if code == _UDT:
        reader.take(2)
        for length_size in (1, 1, 1, 2):
            reader.text(length_size)
        return WireType("udt", Framing.CHUNKS, MAX)
    raise ConnectionError(f"The server sent the unknown type 0x{code:02X}")


def variant_type(code: int, details: bytes) -> WireType:
    """The type of the value inside a sql_variant, which orders its details differently from TYPE_INFO."""
    if code in _SIZED:
        details = details[-2:] + details[:-2]
    elif code in _DECIMALS or code == 0x24:
        details = b"\x10" + details
    return read_type(Reader(bytes([code]) + details))


def time_bytes(scale: int) -> int:
    return 3 + (scale > 2) + (scale > 4)


def _code_page(name: str, collation: bytes) -> int:
    return 0 if not collation else UTF_16 if name.startswith("n") else code_page_of(collation)


_PLAIN_INFO = {
    Kind.BOOL: b"\x68\x01",
    Kind.UI1: b"\x26\x01",
    **dict.fromkeys([Kind.I1, Kind.I2], b"\x26\x02"),
    **dict.fromkeys([Kind.UI2, Kind.I4, Kind.NULL], b"\x26\x04"),
    **dict.fromkeys([Kind.UI4, Kind.I8], b"\x26\x08"),
    Kind.UI8: b"\x6c\x0d\x14\x00",
    Kind.R4: b"\x6d\x04",
    Kind.R8: b"\x6d\x08",
    Kind.CY: b"\x6e\x08",
    Kind.GUID: b"\x24\x10",
    Kind.DBDATE: b"\x28",
    Kind.DBTIME: b"\x29\x00",
    **dict.fromkeys([Kind.DATE, Kind.DBTIMESTAMP], b"\x6f\x08"),
    Kind.FILETIME: b"\x2a\x07",
}
_SCALED_CODES = {Kind.DBTIME2: 0x29, Kind.DBTIMESTAMP2: 0x2A, Kind.DBTIMESTAMPOFFSET: 0x2B}


@lru_cache(maxsize=512)
def wire_type_for(type: DataType, collation: bytes) -> WireType:
    """The type in which to send a DT_ type. Text and bytes of no stated length get the longest that is not (max)."""
    kind = type.kind
    if kind in _PLAIN_INFO:
        info = _PLAIN_INFO[kind]
    elif kind in _SCALED_CODES:
        info = bytes([_SCALED_CODES[kind], type.scale])
    elif kind in (Kind.NUMERIC, Kind.DECIMAL):
        info = bytes([0x6C, 17, type.precision or (29 if kind is Kind.DECIMAL else 38), type.scale])
    else:
        wide = kind in (Kind.WSTR, Kind.NTEXT)
        size = type.length * (2 if wide else 1) or MAX_INLINE_BYTES
        if kind in (Kind.TEXT, Kind.NTEXT, Kind.IMAGE) or size > MAX_INLINE_BYTES:
            size = MAX
        if kind in (Kind.BYTES, Kind.IMAGE):
            info = struct.pack("<BH", 0xA5, size)
        else:
            info = struct.pack("<BH", 0xE7 if wide else 0xA7, size) + collation
    return read_type(Reader(info))
