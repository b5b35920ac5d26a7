"""Converts one value between DT_ types. This defines every conversion; columns only take short cuts to its results."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

from ssisdb.datatypes import code_pages
from ssisdb.datatypes.families import (
    BINARIES,
    BLOBS,
    DECIMALS,
    FLOATS,
    INTEGER_BITS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    STRINGS,
    TEMPORALS,
    TEXTS,
    TIMES,
    fraction_digits,
)
from ssisdb.datatypes.formatting import formatter
from ssisdb.datatypes.locales import US_ENGLISH, locale_of
from ssisdb.datatypes.moments import (
    DAY_ZERO,
    FIRST_TICK,
    LAST_TICK,
    TICKS_PER_DAY,
    TICKS_PER_MINUTE,
    datetime_at,
    offset_minutes,
    ticks_of,
    time_at,
    today,
)
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.numbers import fitter, shortest_decimal
from ssisdb.datatypes.parsing import BLANKS, fast_parse_integer, fast_parse_moment, parse_moment, parse_number
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError

Cast = Callable[[Any], Any]

ILLEGAL_CAST = 0xC0047095
GUID_PATTERN = "[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"

_DAY_ZERO = ticks_of(DAY_ZERO)
_FILETIME_ZERO = ticks_of(date(1601, 1, 1))
_FIRST_DBTIMESTAMP = ticks_of(date(1753, 1, 1))

_PLAIN = NUMBERS | STRINGS | {Kind.BOOL}
_OLD_DATES = {Kind.DBDATE, Kind.DBTIME, Kind.DBTIMESTAMP}
_LEGAL: dict[Kind, frozenset[Kind]] = {
    **dict.fromkeys(STRINGS | {Kind.NULL}, frozenset(Kind) - {Kind.NULL}),
    **dict.fromkeys(INTEGERS | FLOATS, _PLAIN | _OLD_DATES | {Kind.DATE}),
    **dict.fromkeys((Kind.I4, Kind.UI4), _PLAIN | _OLD_DATES | {Kind.DATE, Kind.BYTES}),
    **dict.fromkeys((Kind.I8, Kind.UI8), _PLAIN | {Kind.BYTES, Kind.FILETIME}),
    **dict.fromkeys((Kind.NUMERIC, Kind.BOOL), _PLAIN | {Kind.DATE}),
    **dict.fromkeys(TEMPORALS, TEMPORALS | STRINGS),
    Kind.DECIMAL: _PLAIN | _OLD_DATES,
    Kind.CY: _PLAIN,
    Kind.DATE: _PLAIN - {Kind.CY, Kind.DECIMAL} | TEMPORALS,
    Kind.FILETIME: TEMPORALS | STRINGS | {Kind.I8, Kind.UI8},
    Kind.GUID: STRINGS | {Kind.BYTES},
    Kind.BYTES: STRINGS | BLOBS | {Kind.I4, Kind.UI4, Kind.I8, Kind.UI8, Kind.GUID},
    Kind.IMAGE: BLOBS | {Kind.BYTES},
    Kind.TEXT: BLOBS | {Kind.STR},
    Kind.NTEXT: BLOBS | {Kind.WSTR},
}


def can_cast(source: DataType, target: DataType) -> bool:
    """Say whether the cast operator and Data Conversion allow the pair."""
    return source.kind is target.kind or target.kind in _LEGAL[source.kind]


@lru_cache(maxsize=4096)
def caster(source: DataType, target: DataType, locale_id: int = US_ENGLISH, fast_parse: bool = False) -> Cast:
    """Return the conversion of a value that is not NULL; it raises ConversionError.

    It exists for every pair that has a meaning, which is more than `can_cast` allows: providers convert more freely.
    A string or binary type of length 0 has no limit.
    """
    if target.kind in TEXTS:
        cast: Cast | None = _to_text(source, target, locale_id)
    elif target.kind in NUMBERS:
        cast = _to_number(source, target, locale_id, fast_parse)
    elif target.kind is Kind.BOOL:
        cast = _to_boolean(source, locale_id)
    elif target.kind in TEMPORALS:
        cast = _to_temporal(source, target, locale_id, fast_parse)
    elif target.kind is Kind.GUID:
        cast = _to_guid(source)
    else:
        cast = _to_binary(source, target) if target.kind in BINARIES else None
    if cast is None and source.kind is not Kind.NULL:
        raise SsisError(f"{type_name(source)} cannot be converted to {type_name(target)}.", ILLEGAL_CAST)
    return cast or _same


def _same(value: Any) -> Any:
    return value


def _to_text(source: DataType, target: DataType, locale_id: int) -> Cast:
    fit = _text_fitter(target)
    if source.kind in TEXTS:
        return fit
    if source.kind in BINARIES and target.kind in BLOBS:
        code_page = 1200 if target.kind is Kind.NTEXT else target.code_page
        return _or_invalid(lambda value: code_pages.decode(value, code_page))
    write = formatter(source, locale_id)
    if source.kind in BINARIES:
        return lambda value: fit(write(value))

    def cast(value: Any) -> str:
        try:
            return fit(write(value))
        except ConversionError:
            raise ConversionError(Problem.OVERFLOW) from None  # Half a number or date would be another one.

    return cast


def _text_fitter(target: DataType) -> Callable[[str], str]:
    length = target.length if target.kind in STRINGS else 0

    def fit_unicode(text: str) -> str:
        if length and code_pages.utf16_length(text) > length:
            raise ConversionError(Problem.TRUNCATED, code_pages.utf16_slice(text, 0, length, "ignore"))
        return text

    def fit_code_page(text: str) -> str:
        if text.isascii():
            return fit_unicode(text)
        data = code_pages.encode(text, target.code_page, "replace")
        kept = code_pages.decode(data[: length or None], target.code_page, "ignore")
        if kept != text:
            raise ConversionError(Problem.TRUNCATED, kept)
        return text

    return fit_unicode if target.kind in (Kind.WSTR, Kind.NTEXT) else fit_code_page


def _to_number(source: DataType, target: DataType, locale_id: int, fast_parse: bool) -> Cast | None:
    fit, kind = fitter(target), source.kind
    if kind in TEXTS:
        if fast_parse and target.kind in INTEGERS:
            return lambda text: fit(fast_parse_integer(text))
        locale = locale_of(locale_id)
        return lambda text: fit(parse_number(text, locale))
    if kind in FLOATS and target.kind in DECIMALS:
        return lambda value: fit(shortest_decimal(value, kind))
    if kind in NUMBERS:
        return fit
    if kind is Kind.BOOL:
        # TRUE has every bit set.
        true = (1 << INTEGER_BITS[target.kind]) - 1 if target.kind in INTEGERS - SIGNED else -1
        return lambda value: fit(true if value else 0)
    if kind is Kind.DATE:
        return lambda value: fit(Decimal(repr(_days_of(value))))
    if kind is Kind.FILETIME:
        return lambda value: fit(ticks_of(value) - _FILETIME_ZERO)
    if kind is Kind.BYTES and target.kind in INTEGERS:
        return lambda value: fit(int.from_bytes(value, "little", signed=target.kind in SIGNED))
    return None


def _days_of(value: datetime) -> float:
    days, clock = divmod(ticks_of(value) - _DAY_ZERO, TICKS_PER_DAY)
    return days + math.copysign(clock / TICKS_PER_DAY, days)  # Before day 0 the fraction still counts forward.


def _to_boolean(source: DataType, locale_id: int) -> Cast | None:
    if source.kind in TEXTS:
        words = {"true": True, "false": False}

        def cast(text: str) -> bool:
            word = words.get(text.strip(BLANKS).lower())
            return bool(parse_number(text, locale_of(locale_id))) if word is None else word

        return cast
    if source.kind is Kind.DATE:
        return lambda value: value != DAY_ZERO
    return bool if source.kind in NUMBERS or source.kind is Kind.BOOL else None


def kept_fraction(source: DataType, target: DataType) -> tuple[int, bool]:
    """Return the ticks in the last digit that a date or time conversion keeps, and whether losing more truncates."""
    scale = fraction_digits(target)
    if target.kind is Kind.DBTIMESTAMP and source.kind in TEXTS:
        scale = 6
    if target.kind is source.kind and target.kind in (Kind.DATE, Kind.DBTIMESTAMP, Kind.FILETIME):
        scale = 6
    silent = target.kind in (Kind.DATE, Kind.DBDATE) or (target.kind is Kind.DBTIME and source.kind is Kind.DBTIMESTAMP)
    # A DT_DATE is a double too, whose last digits are only noise.
    return 10 ** (7 - scale), not silent and source.kind not in NUMBERS and source.kind is not Kind.DATE


def first_tick(source: DataType, target: DataType) -> int:
    precise = source.kind in (Kind.DBTIMESTAMP2, Kind.DBTIMESTAMPOFFSET)
    return _FIRST_DBTIMESTAMP if precise and target.kind is Kind.DBTIMESTAMP else FIRST_TICK


def _to_temporal(source: DataType, target: DataType, locale_id: int, fast_parse: bool) -> Cast | None:
    read = _tick_reader(source, target, locale_id, fast_parse)
    if read is None:
        return None
    unit, truncates = kept_fraction(source, target)
    first, kind = first_tick(source, target), target.kind

    def cast(value: Any) -> date | time:
        ticks, offset, finer = read(value)
        if not first <= ticks <= LAST_TICK:
            raise ConversionError(Problem.OVERFLOW)
        surplus = ticks % unit
        result: date | time
        if kind in TIMES:
            result = time_at(ticks - surplus)
        elif kind is Kind.DBDATE:
            result = datetime_at(ticks).date()
        else:
            result = datetime_at(ticks - surplus, offset if kind is Kind.DBTIMESTAMPOFFSET else None)
        if truncates and (surplus or finer):
            raise ConversionError(Problem.TRUNCATED, result)
        return result

    return cast


def _tick_reader(
    source: DataType, target: DataType, locale_id: int, fast_parse: bool
) -> Callable[[Any], tuple[int, int, int]] | None:
    """Return the function that gives a value's UTC ticks, its offset, and any nanoseconds beyond the ticks."""

    def from_text(text: str) -> tuple[int, int, int]:
        if fast_parse:
            day, nanoseconds, offset = fast_parse_moment(text, time_only=target.kind in TIMES)
            offset = offset if target.kind is Kind.DBTIMESTAMPOFFSET else 0
        else:
            day, nanoseconds, offset = parse_moment(text, locale_of(locale_id))
        if day is None and target.kind is Kind.DBDATE:
            raise ConversionError(Problem.INVALID)
        midnight = ticks_of(day or (DAY_ZERO if target.kind is Kind.DATE else today()))
        return midnight + nanoseconds // 100 - (offset or 0) * TICKS_PER_MINUTE, offset or 0, nanoseconds % 100

    def from_days(number: Any) -> tuple[int, int, int]:
        if not abs(number) < 4_000_000:
            raise ConversionError(Problem.OVERFLOW)
        fraction, days = math.modf(-1 if number is True else number)
        unit = kept_fraction(source, target)[0]
        return _DAY_ZERO + int(days) * TICKS_PER_DAY + round(abs(fraction) * TICKS_PER_DAY / unit) * unit, 0, 0

    if source.kind in TEXTS:
        return from_text
    if source.kind in TIMES:
        return lambda value: (ticks_of(today()) + ticks_of(value), 0, 0)
    if source.kind in TEMPORALS:
        return lambda value: (ticks_of(value), offset_minutes(value), 0)
    if source.kind in INTEGERS and target.kind is Kind.FILETIME:
        return lambda value: (value + _FILETIME_ZERO, 0, 0)
    return from_days if source.kind in NUMBERS or source.kind is Kind.BOOL else None


def _to_guid(source: DataType) -> Cast | None:
    def from_text(text: str) -> UUID:
        match = re.fullmatch(rf"(\{{)?({GUID_PATTERN})(?(1)\}})", text.strip(BLANKS))
        if not match:
            raise ConversionError(Problem.INVALID)
        return UUID(match[2])

    if source.kind in TEXTS:
        return from_text
    if source.kind is Kind.BYTES:
        return _or_invalid(lambda value: UUID(bytes_le=value))
    return _same if source.kind is Kind.GUID else None


def _to_binary(source: DataType, target: DataType) -> Cast | None:
    kind = source.kind
    length = target.length if target.kind is Kind.BYTES else 0
    if kind not in BINARIES | TEXTS | INTEGERS | {Kind.GUID}:
        return None

    def cast(value: Any) -> bytes:
        data: bytes = value
        if kind in INTEGERS:
            data = value.to_bytes(INTEGER_BITS[kind] // 8, "little", signed=kind in SIGNED)
        elif kind is Kind.GUID:
            data = value.bytes_le
        elif kind in STRINGS and target.kind is Kind.BYTES:
            data = bytes.fromhex(value)
        elif kind in TEXTS:
            data = code_pages.encode(value, source.code_page if kind in (Kind.STR, Kind.TEXT) else 1200)
        if length and len(data) > length:
            raise ConversionError(Problem.TRUNCATED, data[:length])
        return data

    return _or_invalid(cast)


def _or_invalid(cast: Cast) -> Cast:
    def checked(value: Any) -> Any:
        try:
            return cast(value)
        except ValueError:
            raise ConversionError(Problem.INVALID) from None

    return checked
