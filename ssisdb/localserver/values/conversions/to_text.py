"""Conversions to the character types and to xml."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values import decimals, guid, text, xml
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import date_styles
from ssisdb.localserver.values.conversions.rules import failure, family_name, overflow, unsupported_style
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import Kind, SqlType

_SIX_DIGITS = Context(prec=6, rounding=ROUND_HALF_UP)
_SHORT_EXPONENT = re.compile(r"(?<=e[+-])(?=\d\d$)")


def function(source: SqlType, target: SqlType, style: int | None) -> Converter | None:
    if target.kind is Kind.XML:
        return lambda value: xml.normalize(value, keep_space=style == 1)
    fit = _fitter(source, target)
    if source.kind in t.TEXTS:
        return fit
    write = _writer(source, target, style)
    return write if fit is None else lambda value: fit(write(value))


def _fitter(source: SqlType, target: SqlType) -> Converter | None:
    """What brings text to the target's code page and length."""
    length = target.length
    narrows = (source.kind in t.UNICODE or source.kind is Kind.XML) and target.kind not in t.UNICODE
    if target.kind in (Kind.CHAR, Kind.NCHAR):
        if narrows:
            return lambda value: text.to_code_page(value[:length]).ljust(length)
        return lambda value: value[:length].ljust(length)
    if length == t.MAX or (source.kind in t.STRINGS and 0 < source.length <= length):
        return text.to_code_page if narrows else None
    if narrows:
        return lambda value: text.to_code_page(value[:length])
    return lambda value: value[:length]


def _writer(source: SqlType, target: SqlType, style: int | None) -> Converter:
    if source.kind in t.TEMPORALS:
        return lambda value: date_styles.write(value, source, target, style)
    if source.kind in t.BINARIES or source.kind is Kind.TIMESTAMP:
        return lambda value: _binary_text(value, source, target, style or 0)
    write = _whole_writer(source, style or 0)
    if target.length == t.MAX:
        return write

    def write_whole(value: Any) -> str:
        result: str = write(value)
        return result if len(result) <= target.length else _too_long(value, source, target)

    return write_whole


def _whole_writer(source: SqlType, style: int) -> Converter:
    """For the types whose text is never cut."""
    if source.kind in t.FLOATS:
        return lambda value: float_text(value, style, source)
    if source.kind in t.MONEYS:
        return lambda value: _money_text(value, style)
    if source.kind in t.DECIMALS:
        return lambda value: decimals.to_text(decimals.unpack(value), source.scale)
    if source.kind is Kind.UNIQUEIDENTIFIER:
        return lambda value: str(guid.to_uuid(value)).upper()
    return str


def _too_long(value: Any, source: SqlType, target: SqlType) -> str:
    if source.kind is Kind.XML:
        message = "Target string size is too small to represent the XML instance"
        raise failure(6354, message, 10)
    if target.kind in t.UNICODE or source.kind is Kind.BIGINT:
        raise overflow("expression", target)
    if source.kind in t.DECIMALS:
        raise overflow("numeric", target, 5)
    if source.kind in t.FLOATS:
        raise SqlError(232, f"Arithmetic overflow error for type {family_name(target)}, value = {value:f}.", state=2)
    if source.kind in t.MONEYS:
        raise failure(234, f"There is insufficient result space to convert a {source.name} value to varchar.", 2)
    if source.kind is Kind.UNIQUEIDENTIFIER:
        raise failure(8170, "Insufficient result space to convert uniqueidentifier value to char.", 2)
    return "*"


def float_text(value: float, style: int = 0, source: SqlType = t.FLOAT) -> str:
    places = {1: 7, 2: 15, 3: 16, 126: 7 if source.kind is Kind.REAL else 15}.get(style)
    # By default SQL Server rounds twice: to 17 digits, then half up to 6.
    result = f"{value:.{places}e}" if places else f"{float(_SIX_DIGITS.plus(Decimal(f'{value:.16e}'))):g}"
    return _SHORT_EXPONENT.sub("0", result)


def _money_text(value: int, style: int) -> str:
    if style in (2, 126):
        return decimals.to_text(value, 4)
    result = decimals.to_text(decimals.divide(value, 100), 2)
    return f"{Decimal(result):,}" if style == 1 else result


def _binary_text(value: bytes, source: SqlType, target: SqlType, style: int) -> str:
    if style == 0:
        return text.decode_utf16(value) if target.kind in t.UNICODE else text.decode_code_page(value)
    if style not in (1, 2):
        raise unsupported_style(style, source, target)
    result = "0x" * (style == 1) + value.hex().upper()
    return result if target.length == t.MAX else result[: target.length // 2 * 2]
