"""Dates and times read from text, in US English.

SQL Server has two readers: an old one for datetime and smalldatetime, and a stricter one for the newer types.
"""

import re
from datetime import date

from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.values import options, temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions.rules import failure, unsupported_style
from ssisdb.localserver.values.types import SqlType

TWO_DIGIT_YEAR_CUTOFF = 2049

_LONGEST = 200
_MONTHS = {name.lower(): number for number, full in enumerate(temporal.MONTHS, 1) for name in (full, full[:3])}
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(?=\d\d:\d\d:\d\d)", re.ASCII)
_TIME = re.compile(
    r"(?<!\d)(?P<hour>\d{1,3})(?=\ *:|\ *[ap]m)"
    r"(?:\ *:\ *(?P<minute>\d{1,3})(?:\ *:\ *(?P<second>\d{1,3}))?(?:(?P<mark>[.:])(?P<fraction>\d+))?)?"
    r"\ *(?P<half>[ap]m)?",
    re.ASCII | re.IGNORECASE,
)
_OFFSET = re.compile(r"([+-]) *(\d\d?):(\d\d?)", re.ASCII)
_NUMERIC = re.compile(r"(\d{1,4}) *([-/.]) *(\d{1,4}) *([-/.]) *(\d{1,4})", re.ASCII)
_NAMED = re.compile(r"(\d{1,4})[-/.]([a-z]+)[-/.](\d{1,4})", re.ASCII)
_WORDS = re.compile(r"[a-z]+|\d+", re.ASCII)

_STRAY_COMMA = re.compile(r"(^|,|\d{4}) *,|,$")
_COMMA_BEFORE_YEAR = re.compile(r"[^,]+, *\d+")
_STYLE_ORDERS = {
    **dict.fromkeys((1, 10, 22, 101, 110), "mdy"),
    **dict.fromkeys((3, 4, 5, 103, 104, 105), "dmy"),
    **dict.fromkeys((2, 11, 20, 21, 23, 25, 102, 111, 120, 121, 126, 127), "ymd"),
}
_SHORT_YEAR_STYLES = frozenset({1, 2, 3, 4, 5, 10, 11, 22})
_UNSEPARATED_STYLES = frozenset({6, 7, 8, 9, 12, 13, 14, 24, 100, 106, 107, 108, 109, 112, 113, 114})


class NotADate(ValueError):
    """The text has no shape of a date."""


class FieldOutOfRange(NotADate):
    """The text has the shape of a date, but there is no such day or time."""


def parse(value: str, style: int, source: SqlType, target: SqlType) -> tuple[int, int]:
    """The wall-clock ticks, and the offset in minutes."""
    old = target.kind in t.OLD_DATETIMES
    if style in (130, 131):
        raise NotSupported(f"The Hijri calendar (style {style})")
    if not old and style and style not in _STYLE_ORDERS and style not in _UNSEPARATED_STYLES:
        raise unsupported_style(style, source, target)
    value = (value if old else value.replace("\t", " ")).strip(" ")
    if len(value) > _LONGEST:
        raise NotADate
    if value.endswith("Z"):
        value = value[:-1].rstrip(" ")
    iso = _ISO.match(value)
    time = _TIME.search(value, iso.end() if iso else 0)
    before, after = (value[: time.start()], value[time.end() :].strip(" ")) if time else (value, "")
    offset = 0
    if after and not old:
        offset, after = _offset(after), ""
    if iso and after:
        raise NotADate
    if iso:
        day = _day(int(iso[1]), int(iso[2]), int(iso[3]))
    else:
        day = _date(f"{before} {after}".strip(" ").lower(), style, old)
    return day + (_time(time, old) if time else 0), offset


def _offset(text: str) -> int:
    match = _OFFSET.fullmatch(text)
    if not match or int(match[3]) > 59:
        raise NotADate
    minutes = int(match[2]) * 60 + int(match[3])
    if minutes > temporal.MAX_OFFSET_MINUTES:
        raise NotADate
    return -minutes if match[1] == "-" else minutes


def _time(match: re.Match[str], old: bool) -> int:
    hour, minute, second = int(match["hour"]), int(match["minute"] or 0), int(match["second"] or 0)
    digits = match["fraction"] or ""
    if len(digits) > 3 and (old or match["mark"] == ":"):
        raise NotADate
    if match["mark"] == ":":
        digits = digits.zfill(3)  # after a colon they count milliseconds
    fraction = (int(digits[:8].ljust(8, "0")) + 5) // 10
    half = (match["half"] or "").lower()
    if hour > 23 or minute > 59 or second > 59 or (half == "am" and hour > 12) or (half == "pm" and hour == 0):
        raise FieldOutOfRange
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    return min(hour * temporal.HOUR + minute * temporal.MINUTE + second * temporal.SECOND + fraction, temporal.DAY - 1)


def _day(year: int, month: int, day: int) -> int:
    try:
        return temporal.from_date(date(year, month, day))
    except ValueError:
        raise FieldOutOfRange from None


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 4 or year > 99:
        return year
    return 2000 + year if 2000 + year <= TWO_DIGIT_YEAR_CUTOFF else 1900 + year


def _date(text: str, style: int, old: bool) -> int:
    if not text:
        return temporal.EPOCH
    if numeric := _NUMERIC.fullmatch(text):
        if numeric[2] != numeric[4] and not old:
            raise NotADate
        return _numeric_date([numeric[1], numeric[3], numeric[5]], style, old)
    if text.isascii() and text.isdigit():
        if len(text) not in (4, 6, 8):
            raise NotADate
        return _day(int(text), 1, 1) if len(text) == 4 else _day(_year(text[:-4]), int(text[-4:-2]), int(text[-2:]))
    if not _NAMED.fullmatch(text) and _WORDS.sub("", text).strip(" ,"):
        raise NotADate
    day = _named_date(_WORDS.findall(text))
    if "," in text and (_STRAY_COMMA.search(text) if old else not _COMMA_BEFORE_YEAR.fullmatch(text)):
        raise FieldOutOfRange
    return day


def _numeric_date(parts: list[str], style: int, old: bool) -> int:
    if style and style not in _STYLE_ORDERS:
        if old:
            raise NotADate
        advice = "either change the input character string or use a different style"
        raise failure(9807, f"The input character string does not follow style {style}, {advice}.", 0)
    order = _STYLE_ORDERS.get(style) or options.current.dateformat
    long = [index for index, part in enumerate(parts) if len(part) == 4]
    if len(long) > 1 or (style and bool(long) == (style in _SHORT_YEAR_STYLES)):
        raise NotADate
    position = long[0] if long else order.index("y")
    if not old:
        if not style and long == [0]:
            order = "ymd"
        elif not style and long == [2] and order == "ymd":
            order = "mdy"
        if order == "ydm" or position != order.index("y") or any(len(part) == 3 for part in parts):
            raise NotADate
    year = _year(parts.pop(position))
    month, day = parts if order.index("m") < order.index("d") else reversed(parts)
    return _day(year, int(month), int(day))


def _named_date(words: list[str]) -> int:
    numbers = [word for word in words if word.isdigit()]
    names = [word for word in words if not word.isdigit()]
    if len(names) != 1 or names[0] not in _MONTHS or any(len(number) > 4 for number in numbers):
        raise NotADate
    month = _MONTHS[names[0]]
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return _day(int(numbers[0]), month, 1)
    if len(numbers) != 2:
        raise NotADate
    year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return _day(_year(year), month, int(day))
