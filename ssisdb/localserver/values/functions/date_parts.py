"""The parts of a date that DATEPART, DATEADD, DATEDIFF and DATETRUNC name."""

from collections.abc import Callable
from datetime import date

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.values import options
from ssisdb.localserver.values.functions.call import Call
from ssisdb.localserver.values.temporal import DAY, HOUR, MILLISECOND, MINUTE, SECOND, from_date, to_date

_SPELLINGS = {
    "year": "yy yyyy",
    "quarter": "qq q",
    "month": "mm m",
    "dayofyear": "dy y",
    "day": "dd d",
    "week": "wk ww",
    "iso_week": "isowk isoww",
    "weekday": "dw w",
    "hour": "hh",
    "minute": "mi n",
    "second": "ss s",
    "millisecond": "ms",
    "microsecond": "mcs",
    "nanosecond": "ns",
    "tzoffset": "tz",
}
_PARTS = {spelling: part for part, others in _SPELLINGS.items() for spelling in (part, *others.split())}

MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
TICKS_IN = {
    "week": 7 * DAY,
    "day": DAY,
    "dayofyear": DAY,
    "weekday": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": SECOND,
    "millisecond": MILLISECOND,
    "microsecond": 10,
}
OF_THE_CLOCK = frozenset({"hour", "minute", "second", "millisecond", "microsecond", "nanosecond"})


def named_part(call: Call) -> str:
    spelling = call.operands[0].constant
    if not isinstance(spelling, str):
        raise CompileError(1023, f"Invalid parameter 1 specified for {call.name}.", severity=15)
    if spelling.lower() not in _PARTS:
        raise CompileError(155, f"'{spelling}' is not a recognized {call.name} option.", severity=15)
    return _PARTS[spelling.lower()]


def weekday(ticks: int) -> int:
    """From 1, on the day that DATEFIRST names. Day 0 was a Monday."""
    return (ticks // DAY + 1 - options.current.datefirst) % 7 + 1


def month_number(ticks: int) -> int:
    day = to_date(ticks)
    return day.year * 12 + day.month - 1


def _new_year(ticks: int) -> int:
    return from_date(date(to_date(ticks).year, 1, 1))


READERS: dict[str, Callable[[int], int]] = {
    "year": lambda ticks: to_date(ticks).year,
    "quarter": lambda ticks: (to_date(ticks).month + 2) // 3,
    "month": lambda ticks: to_date(ticks).month,
    "dayofyear": lambda ticks: (ticks - _new_year(ticks)) // DAY + 1,
    "day": lambda ticks: to_date(ticks).day,
    "week": lambda ticks: ((ticks - _new_year(ticks)) // DAY + weekday(_new_year(ticks)) - 1) // 7 + 1,
    "iso_week": lambda ticks: to_date(ticks).isocalendar().week,
    "weekday": weekday,
    "hour": lambda ticks: ticks % DAY // HOUR,
    "minute": lambda ticks: ticks % HOUR // MINUTE,
    "second": lambda ticks: ticks % MINUTE // SECOND,
    "millisecond": lambda ticks: ticks % SECOND // MILLISECOND,
    "microsecond": lambda ticks: ticks % SECOND // 10,
    "nanosecond": lambda ticks: ticks % SECOND * 100,
}


def boundaries_before(part: str, ticks: int) -> int:
    """How many times the part has changed since day 0. For DATEDIFF a week starts on Sunday, whatever DATEFIRST is."""
    if part in MONTHS_IN:
        return month_number(ticks) // MONTHS_IN[part]
    if part == "nanosecond":
        return ticks * 100
    return (ticks + (DAY if part == "week" else 0)) // TICKS_IN[part]


def truncated(part: str, ticks: int) -> int:
    if part in MONTHS_IN:
        year, month = divmod(month_number(ticks) // MONTHS_IN[part] * MONTHS_IN[part], 12)
        return from_date(date(year, month + 1, 1))
    if part == "week":
        return ticks - ticks % DAY - (weekday(ticks) - 1) * DAY
    return ticks - ticks % TICKS_IN["week" if part == "iso_week" else part]
