"""Types and values read from a client."""

import math
import struct
from collections.abc import Callable
from functools import lru_cache

from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.tds import type_codes
from ssisdb.localserver.tds.errors import Incomplete, Malformed
from ssisdb.localserver.tds.fields import Reader
from ssisdb.localserver.values import decimals, guid, metadata, temporal, text, variant, xml
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import layouts
from ssisdb.localserver.values.types import Kind, SqlType, Value

# Takes the bytes and where a value starts; gives the value and where it ends. It may raise any of CUT_SHORT.
ValueReader = Callable[[bytes, int], tuple[Value, int]]
Decoder = Callable[[bytes], Value]

CUT_SHORT = (Incomplete, IndexError)

_COLLATION_BYTES = 5
_NULLABLE_CODES = {code for code, _ in type_codes.NULLABLE}


def read_type(reader: Reader, *, bulk: bool = False) -> tuple[SqlType, ValueReader]:
    """TYPE_INFO. Values of text, ntext and image come after a text pointer in a bulk load, and nowhere else."""
    code = reader.byte()
    if code in type_codes.FIXED:
        of = type_codes.FIXED[code]
        return of, _fixed(of)
    if code == type_codes.NULL:
        return t.NULL, lambda _, position: (None, position)
    if code == type_codes.UDT:
        return _clr_type(reader, bulk), _chunked(bytes, bulk)
    of = _read_facets(code, reader)
    return of, _value_reader(of, bulk)


def _clr_type(reader: Reader, bulk: bool) -> SqlType:
    """A column has a size and an assembly's name too, which a parameter has not."""
    reader.take(2 * bulk)
    _, _, name = reader.short_text(), reader.short_text(), reader.short_text()
    if bulk:
        reader.long_text()
    of = t.system_type(name)
    if of is None or of.kind not in t.CLR_TYPES:
        raise NotSupported(f"The CLR type {name}")
    return of


def _read_facets(code: int, reader: Reader) -> SqlType:
    if code in _NULLABLE_CODES:
        of = type_codes.NULLABLE.get((code, reader.byte()))
        if of is None:
            raise Malformed(f"Data type 0x{code:02X} has an invalid length.")
        return of
    kind = type_codes.OTHERS.get(code)
    if kind is None:
        raise Malformed(f"Data type 0x{code:02X} is unknown.")
    if kind in t.DECIMALS:
        reader.byte()
        return _decimal_type(kind, reader)
    if kind in t.TEMPORALS:
        return _temporal_type(kind, reader)
    if kind is Kind.XML:
        if reader.byte():
            raise NotSupported("Typed xml")
        return t.XML
    if kind is Kind.SQL_VARIANT:
        reader.take(4)
        return t.SQL_VARIANT
    size = reader.integer(4 if kind in t.OLD_LOBS else 2)
    if kind in t.TEXTS:
        reader.take(_COLLATION_BYTES)
    if kind in t.OLD_LOBS:
        return SqlType(kind, t.MAX)
    if size == type_codes.PLP:
        return t.NVARCHAR_MAX if kind in t.UNICODE else t.VARCHAR_MAX if kind in t.TEXTS else t.VARBINARY_MAX
    return _sized_type(kind, size)


def _decimal_type(kind: Kind, reader: Reader) -> SqlType:
    precision, scale = reader.take(2)
    if not 1 <= precision <= t.MAX_PRECISION or scale > precision:
        raise Malformed(f"{kind.value}({precision},{scale}) has an invalid precision or scale.")
    return SqlType(kind, precision=precision, scale=scale)


def _temporal_type(kind: Kind, reader: Reader) -> SqlType:
    scale = 0 if kind is Kind.DATE else reader.byte()
    if scale > 7:
        raise Malformed(f"{kind.value}({scale}) has an invalid scale.")
    return SqlType(kind, scale=scale)


@lru_cache(maxsize=1024)
def _sized_type(kind: Kind, size: int) -> SqlType:
    if size > t.MAX_BYTES:
        raise Malformed(f"A {kind.value} of {size} bytes is too long.")
    return SqlType(kind, max(size // 2 if kind in t.UNICODE else size, 1))


def _invalid(of: SqlType) -> SqlError:
    return SqlError(8023, f"The supplied value is not a valid instance of data type {of}.")


@lru_cache(maxsize=32)
def _fixed(of: SqlType) -> ValueReader:
    decode, size = _decoder(of), metadata.max_length(of)

    def read(data: bytes, position: int) -> tuple[Value, int]:
        end = position + size
        if end > len(data):
            raise Incomplete
        try:
            return decode(data[position:end]), end
        except ValueError:
            raise _invalid(of) from None

    return read


@lru_cache(maxsize=1024)
def _value_reader(of: SqlType, bulk: bool) -> ValueReader:
    decode = _decoder(of)
    if of.kind in t.OLD_LOBS:
        return _long_counted(decode, 0xFFFFFFFF, bulk)
    if of.kind is Kind.SQL_VARIANT:
        return _long_counted(decode, 0, False)
    if of.length == t.MAX:
        return _chunked(decode, bulk)
    if of.kind in type_codes.FORMATS:
        return _number(of, _byte_counted(of, decode))
    return _short_counted(of, decode) if of.length else _byte_counted(of, decode)


def _number(of: SqlType, general: ValueReader) -> ValueReader:
    """Takes a valid number in one step, since most cells of a bulk load are numbers."""
    size = metadata.max_length(of)
    unpack = struct.Struct("<x" + type_codes.FORMATS[of.kind]).unpack_from

    def read(data: bytes, position: int) -> tuple[Value, int]:
        end = position + 1 + size
        if data[position] == size and end <= len(data):
            value = unpack(data, position)[0]
            if value - value == 0:  # neither infinite nor NaN
                return +value, end
        return general(data, position)

    return read


def _byte_counted(of: SqlType, decode: Decoder) -> ValueReader:
    def read(data: bytes, position: int) -> tuple[Value, int]:
        size = data[position]
        position += 1
        if not size:
            return None, position
        end = position + size
        if end > len(data):
            raise Incomplete
        try:
            return decode(data[position:end]), end
        except (ValueError, struct.error):
            raise _invalid(of) from None

    return read


def _short_counted(of: SqlType, decode: Decoder) -> ValueReader:
    limit = metadata.max_length(of)

    def read(data: bytes, position: int) -> tuple[Value, int]:
        size = data[position] | data[position + 1] << 8
        position += 2
        if size > limit:
            if size == 0xFFFF:
                return None, position
            raise Malformed(f"A value of {size} bytes is too long for its type, {of}.")
        end = position + size
        if end > len(data):
            raise Incomplete
        return decode(data[position:end]), end

    return read


def _long_counted(decode: Decoder, null: int, text_pointer: bool) -> ValueReader:
    def read(data: bytes, position: int) -> tuple[Value, int]:
        reader = Reader(data, position)
        if text_pointer:
            if not (size := reader.byte()):
                return None, reader.position
            reader.take(size + 8)
        size = reader.integer(4)
        return None if size == null else decode(reader.take(size)), reader.position

    return read


def _chunked(decode: Decoder, bulk: bool) -> ValueReader:
    def read(data: bytes, position: int) -> tuple[Value, int]:
        reader = Reader(data, position)
        if (length := reader.integer(8)) == type_codes.PLP_NULL:
            return None, reader.position
        if bulk and length not in (type_codes.PLP_UNKNOWN, 0):
            message = "While reading current row from host, a premature end-of-message was encountered"
            raise SqlError(4804, f"{message}: in a bulk load, a max value must be sent without its total length.")
        whole = bytearray()
        while size := reader.integer(4):
            whole += reader.take(size)
        return decode(bytes(whole)), reader.position

    return read


@lru_cache(maxsize=1024)
def _decoder(of: SqlType) -> Decoder:
    """From a value's own bytes. Bytes that are no value of the type raise ValueError or struct.error."""
    kind = of.kind
    if kind in type_codes.FORMATS:
        unpack = struct.Struct("<" + type_codes.FORMATS[kind]).unpack
        if kind in t.FLOATS:
            return lambda data: _finite(unpack(data)[0])
        return lambda data: +unpack(data)[0]
    if kind is Kind.MONEY:
        return lambda data: int(struct.unpack("<q", data[4:] + data[:4])[0])
    if kind in t.DECIMALS:
        return _decimal_decoder(of)
    if kind in t.OLD_DATETIMES:
        return _old_datetime_decoder(of)
    if kind is Kind.DATE:
        return _date
    if kind in t.SCALED_TEMPORALS:
        return layouts.scaled_reader(of)
    if kind is Kind.UNIQUEIDENTIFIER:
        return lambda data: guid.from_bytes(struct.unpack("16s", data)[0])
    if kind is Kind.XML:
        return lambda data: xml.normalize(text.decode_utf16(data))
    if kind is Kind.SQL_VARIANT:
        return _variant
    if kind is Kind.BINARY:
        return lambda data: data.ljust(of.length, b"\0")
    if kind not in t.TEXTS:
        return bytes
    decode = text.decode_utf16 if kind in t.UNICODE else text.decode_code_page
    return (lambda data: decode(data).ljust(of.length)) if kind in (Kind.CHAR, Kind.NCHAR) else decode


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError
    return value


def _date(data: bytes) -> int:
    ticks = int.from_bytes(data, "little") * temporal.DAY
    if ticks >= temporal.END:
        raise ValueError
    return ticks


def _old_datetime_decoder(of: SqlType) -> Decoder:
    unpack = struct.Struct("<iI" if of.kind is Kind.DATETIME else "<HH").unpack

    def decode(data: bytes) -> Value:
        days, time = unpack(data)
        return layouts.from_days_and_time(days, time, of)

    return decode


def _decimal_decoder(of: SqlType) -> Decoder:
    limit, wide = 10**of.precision, of.is_wide

    def decode(data: bytes) -> Value:
        magnitude = int.from_bytes(data, "little") >> 8
        if not data or magnitude >= limit:
            raise ValueError
        scaled = magnitude if data[0] else -magnitude
        return decimals.pack(scaled, of) if wide else scaled

    return decode


def _variant(data: bytes) -> Value:
    try:
        code, size = data[:2]
        base = _variant_base(code, Reader(data[2 : 2 + size]))
        if len(data) - 2 - size > t.MAX_BYTES:
            raise ValueError
        return variant.pack(base, _decoder(base)(data[2 + size :]))
    except (ValueError, struct.error, Incomplete):
        raise _invalid(t.SQL_VARIANT) from None


def _variant_base(code: int, properties: Reader) -> SqlType:
    if code in type_codes.FIXED:
        return type_codes.FIXED[code]
    if code == type_codes.GUID:
        return t.UNIQUEIDENTIFIER
    kind = type_codes.OTHERS.get(code)
    if kind in t.DECIMALS:
        return _decimal_type(kind, properties)
    if kind in t.TEMPORALS:
        return _temporal_type(kind, properties)
    if kind in t.STRINGS or kind in t.BINARIES:
        properties.take(_COLLATION_BYTES if kind in t.STRINGS else 0)
        return _sized_type(kind, properties.integer(2))
    raise ValueError
