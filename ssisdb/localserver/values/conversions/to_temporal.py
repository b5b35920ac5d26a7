"""Conversions to the date and time types."""

from fractions import Fraction
from typing import Any

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values import decimals, temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import date_parsing, layouts
from ssisdb.localserver.values.conversions.rules import failure, family_name, overflow, unconvertible
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import Kind, SqlType

_NOT_A_DATE = "Conversion failed when converting date and/or time from character string."


def function(source: SqlType, target: SqlType, style: int | None) -> Converter | None:
    if source.kind in t.TEXTS:
        return lambda value: _from_text(value, source, target, style or 0)
    if source.kind in t.TEMPORALS:
        return _from_temporal(source, target, style)
    if source.kind in t.NUMBERS:
        return lambda value: _from_days(value, source, target)
    return lambda value: _from_binary(value, target)


def _out_of_range(source: SqlType, target: SqlType) -> SqlError:
    what = f"a {family_name(source)} data type to a {target.name} data type"
    return SqlError(242, f"The conversion of {what} resulted in an out-of-range value.", state=3)


def _from_temporal(source: SqlType, target: SqlType, style: int | None) -> Converter | None:
    if source.kind is target.kind and source.scale <= target.scale:
        return None
    if target.kind is Kind.DATETIME2 and source.kind in (Kind.DATE, Kind.SMALLDATETIME):
        return None
    if target == t.DATETIME2 and source.kind is Kind.DATETIME:
        return None
    in_utc = style == 1 and target.kind is not Kind.DATETIMEOFFSET

    def refit(value: Any) -> int | str:
        ticks, offset = temporal.local(value, source)
        result = temporal.fit(ticks - offset * temporal.MINUTE if in_utc else ticks, offset, target)
        if result is None:
            raise _out_of_range(source, target)
        return result

    return refit


def _from_text(value: str, source: SqlType, target: SqlType, style: int) -> int | str:
    old = target.kind in t.OLD_DATETIMES
    try:
        ticks, offset = date_parsing.parse(value, style, source, target)
    except date_parsing.FieldOutOfRange:
        raise (_out_of_range(source, target) if old else failure(241, _NOT_A_DATE)) from None
    except date_parsing.NotADate:
        if target.kind is Kind.SMALLDATETIME:
            message = "Conversion failed when converting character string to smalldatetime data type."
            raise failure(295, message, 3) from None
        raise failure(241, _NOT_A_DATE) from None
    result = temporal.fit(ticks, offset, target)
    if result is None:
        raise _out_of_range(source, target) if old else unconvertible(source, target, 31)
    return result


def _from_days(value: Any, source: SqlType, target: SqlType) -> int | str:
    days = Fraction(value) if source.kind in t.FLOATS else Fraction(decimals.unpack(value), 10**source.scale)
    result = temporal.fit(temporal.EPOCH + int(days * temporal.DAY), 0, target)
    if result is None:
        raise overflow("expression", target)
    return result


def _from_binary(value: bytes, target: SqlType) -> int | str:
    try:
        return layouts.temporal_from_binary(value, target)
    except ValueError:
        if target.kind in t.OLD_DATETIMES:
            raise failure(210, "Conversion failed when converting datetime from binary/varbinary string.") from None
        raise failure(241, _NOT_A_DATE) from None
