"""Reads numbers, dates and times from text."""

import re
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from ssisdb.datatypes.locales import Locale
from ssisdb.datatypes.moments import TICKS_PER_SECOND
from ssisdb.datatypes.problems import ConversionError, Problem

BLANKS = " \t\r\n\xa0"

_MAX_EXPONENT = 99_999  # far outside every type
_LAST_TWO_DIGIT_YEAR = 2029
MAX_OFFSET_MINUTES = 14 * 60

_CLOCK = re.compile(
    r"(?:^|(?<=[ \t])|(?<=\dT))(\d{1,2})(?::(\d{1,2})(?::(\d{1,2})(?:[.,:](\d{1,9}))?)?|(?= ?[ap]m))"
    r" ?(?:([ap])\.?m\.?)?(?: ?([+-]) ?(\d{1,2}):(\d\d)|Z)?$",
    re.IGNORECASE | re.ASCII,
)
_DAY_PART = r"([0-9]{1,4}|[^\W\d_]{3,12})"
_DAY = re.compile(rf"{_DAY_PART}[-/., ]{{1,3}}{_DAY_PART}(?:[-/., ]{{1,3}}([0-9]{{1,4}}))?\.?")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/., ]{1,3})([0-9]{1,2})[-/., ]{1,3}([0-9]{4}|[0-9]{1,2})(?![0-9])\.?")
_SEPARATED = re.compile(r"[+-]?[0-9]+(?:[., \xa0][0-9]{3})*[.,][0-9]+")
_FAST_DAY = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?", re.ASCII)
_FAST_CLOCK = re.compile(
    r"(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d{1,9}))?)?)?() ?(?:Z|([+-])(\d\d)(?::?(\d\d))?)?", re.ASCII
)
_FAST_INTEGER = re.compile(r"[ \t]*([+-]?[0-9]{1,40})?[ \t]*")


class Moment(NamedTuple):
    day: date | None
    nanoseconds: int  # since midnight
    offset: int | None  # minutes


def number_shape(locale: Locale) -> str:
    """Return the pattern that every number matches, in a form that Polars reads too."""
    # Windows skips a group separator anywhere, and so reads 1,5 as 15. Here it must stand where groups end,
    # and not after a lone zero, as in 0,125.
    group, point, currency = f"[{locale.groups}]", re.escape(locale.point), re.escape(locale.currency)
    return (
        rf"(?P<open>\()?(?P<sign>[+-])? ?(?:{currency} ?(?P<inner_sign>[+-])?)?"
        rf"(?P<whole>[0-9]*|(?:[1-9]|[0-9]{{2,3}})(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})(?:{point}(?P<fraction>[0-9]*))?"
        rf"(?:[eE](?P<exponent>[+-]?[0-9]{{1,99}}))?(?:[ \xa0]?{currency})?(?P<last_sign>[+-])?(?P<close>\))?"
    )


@cache
def _number_pattern(locale: Locale) -> re.Pattern[str]:
    return re.compile(number_shape(locale))


def parse_number(text: str, locale: Locale) -> Decimal:
    match = _number_pattern(locale).fullmatch(text.strip(BLANKS))
    if not match or not (match["whole"] or match["fraction"]):
        foreign = _SEPARATED.fullmatch(text.strip(BLANKS))
        cause = f'the locale writes decimals with "{locale.point}"; set LocaleID to that of the data'
        raise ConversionError(Problem.INVALID, cause=cause if foreign else "")
    signs = [sign for sign in match.group("open", "sign", "inner_sign", "last_sign") if sign]
    if len(signs) > 1 or bool(match["open"]) != bool(match["close"]):
        raise ConversionError(Problem.INVALID)
    sign = "-" if signs and signs != ["+"] else ""
    whole = match["whole"] if match["whole"].isdigit() else re.sub(r"\D", "", match["whole"])
    exponent = min(max(int(match["exponent"] or 0), -_MAX_EXPONENT), _MAX_EXPONENT)
    return Decimal(f"{sign}{whole}.{match['fraction'] or ''}e{exponent}")


def fast_parse_integer(text: str) -> int:
    match = _FAST_INTEGER.fullmatch(text)
    if not match or not text:
        raise ConversionError(Problem.INVALID)
    return int(match[1] or 0)


def parse_moment(text: str, locale: Locale) -> Moment:
    """Read a date, a time or both, in ISO form or the locale's."""
    text = text.strip(BLANKS)
    clock = _CLOCK.search(text)
    if not clock:
        return Moment(_day(text, locale), 0, None)
    day = text[: max(clock.start() - 1, 0)].rstrip(BLANKS)
    return _moment(_day(day, locale) if day else None, clock)


def year_first(text: str) -> str:
    """Rewrite the date at the start of a text whose locale is not known, or raise if it could mean two days.

    AM or PM tells nothing: Australia, India and Singapore write those too. No locale has dots and the month first.
    """
    text = text.strip(BLANKS)
    numbers = _YEAR_LAST.match(text)
    if not numbers:
        return text
    first, separator, second, year = numbers.groups()
    day_first = int(second) <= 12
    certain = "." in separator or int(first) > 12 or int(first) == int(second)
    if len(year) < 4 or (day_first and not certain):
        cause = "its day and month cannot be told apart" if len(year) == 4 else "its year has fewer than four digits"
        raise ConversionError(Problem.INVALID, cause=f"{cause}. Write it as 2024-01-31T08:00:00")
    month, day = (second, first) if day_first else (first, second)
    return f"{year}-{month:0>2}-{day:0>2}{text[numbers.end() :]}"


def fast_parse_moment(text: str, *, time_only: bool) -> Moment:
    """Read the ISO 8601 forms that the FastParse property allows."""
    text = text.strip(BLANKS)
    day, clock = None, text.removeprefix("T")
    if not time_only:
        first, _, clock = text.replace(" ", "T", 1).partition("T")
        parts = _FAST_DAY.fullmatch(first)
        day = parts and _date(int(parts[1]), int(parts[2] or 1), int(parts[3] or 1))
        if not day:
            raise ConversionError(Problem.INVALID)
        if not clock:
            return Moment(day, 0, None)
    match = _FAST_CLOCK.fullmatch(clock)
    if not match:
        raise ConversionError(Problem.INVALID)
    return _moment(day, match)


def _moment(day: date | None, clock: re.Match[str]) -> Moment:
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    fraction, half, sign, offset_hours, offset_minutes = clock.group(4, 5, 6, 7, 8)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "pP" else 0)
    offset = int(offset_hours or 0) * 60 + int(offset_minutes or 0)
    if hour > 23 or minute > 59 or second > 59 or offset > MAX_OFFSET_MINUTES or int(offset_minutes or 0) > 59:
        raise ConversionError(Problem.INVALID)
    nanoseconds = ((hour * 60 + minute) * 60 + second) * TICKS_PER_SECOND * 100 + int((fraction or "").ljust(9, "0"))
    return Moment(day, nanoseconds, None if not sign else -offset if sign == "-" else offset)


def _day(text: str, locale: Locale) -> date:
    match = _DAY.fullmatch(text)
    if not match:
        fast = _FAST_DAY.match(text) and len(text) == 8
        raise ConversionError(Problem.INVALID, cause="only FastParse reads this form of date" if fast else "")
    first, second, third = match.groups()
    if third is None:
        year, month = (first, second) if first.isdecimal() and len(first) == 4 else (second, first)
        found = _named_date(year, month, "1", locale) if len(year) == 4 else None
    elif not first.isdecimal():
        found = _named_date(third, first, second, locale)
    elif len(first) > 2 or (locale.year_first and second.isdecimal() and len(third) <= 2):
        found = _named_date(first, second, third, locale)
    elif not second.isdecimal():
        found = _named_date(third, second, first, locale)
    else:
        return _in_locale_order(first, second, third, locale)
    if found is None:
        raise ConversionError(Problem.INVALID)
    return found


def _in_locale_order(first: str, second: str, year: str, locale: Locale) -> date:
    # Windows tries the other order where this one fails, and so misreads just those rows of a file that fit both.
    month, day = (second, first) if locale.day_first else (first, second)
    found = _named_date(year, month, day, locale)
    if found and not locale.year_first:
        return found
    lead = "year" if locale.year_first else "day" if locale.day_first else "month"
    cause = f"the locale has the {lead} first; set LocaleID to that of the data"
    raise ConversionError(Problem.INVALID, cause=cause if found or _named_date(year, day, month, locale) else "")


def _named_date(year: str, month: str, day: str, locale: Locale) -> date | None:
    number = int(month) if month.isdecimal() else locale.month_named(month)
    return _date(_year(year), number, int(day)) if number and year.isdecimal() and day.isdecimal() else None


def _year(text: str) -> int:
    year = int(text)
    if len(text) > 2:
        return year
    return 2000 + year if 2000 + year <= _LAST_TWO_DIGIT_YEAR else 1900 + year


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
