"""The date functions. They work on ticks, so a value with an offset counts as its UTC time."""

import calendar
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

from ssisdb.datatypes.moments import TICKS_PER_DAY, TICKS_PER_MINUTE, TICKS_PER_SECOND, datetime_at, ticks_of, today
from ssisdb.datatypes.numbers import fitter
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.datatypes.types import DataType, Kind

_SPELLINGS = (
    "year yy yyyy, quarter qq q, month mm m, dayofyear dy y, day dd d, week wk ww, weekday dw w, "
    "hour hh, minute mi n, second ss s, millisecond ms"
)
DATE_PARTS = {spelling: part.split()[0] for part in _SPELLINGS.split(",") for spelling in part.split()}

MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
TICKS_IN = {
    "week": 7 * TICKS_PER_DAY,
    "day": TICKS_PER_DAY,
    "dayofyear": TICKS_PER_DAY,
    "weekday": TICKS_PER_DAY,
    "hour": 60 * TICKS_PER_MINUTE,
    "minute": TICKS_PER_MINUTE,
    "second": TICKS_PER_SECOND,
    "millisecond": TICKS_PER_SECOND // 1000,
}

_to_i4 = fitter(DataType(Kind.I4))

# The four functions below take an int or a column of them.


def weekday_at(ticks: Any) -> Any:
    return (ticks // TICKS_PER_DAY + 4) % 7 + 1  # 1970 began on a Thursday, and Sunday is 1.


def week_at(ticks: Any, day_of_year: Any) -> Any:
    return (day_of_year - weekday_at(ticks) + 6) // 7 + 1


def plus_milliseconds(ticks: Any, count: Any) -> Any:
    """Add in steps of 1/300 second, as T-SQL's datetime does."""
    fraction = ticks % TICKS_PER_SECOND
    steps = (fraction * 300 + TICKS_PER_SECOND // 2) // TICKS_PER_SECOND + (count * 3 + 5) // 10
    return ticks - fraction + (steps * 10 + 1) // 3 * TICKS_IN["millisecond"]


def boundaries_before(part: str, ticks: Any) -> Any:
    return (ticks + 4 * TICKS_PER_DAY if part == "week" else ticks) // TICKS_IN[part]


def _utc(value: date | time) -> datetime:
    if isinstance(value, datetime) and value.tzinfo is None:
        return value
    return datetime.combine(today(), value) if isinstance(value, time) else datetime_at(ticks_of(value))


_FIELDS: dict[str, Callable[[datetime], int]] = {
    "quarter": lambda moment: (moment.month + 2) // 3,
    "dayofyear": lambda moment: moment.timetuple().tm_yday,
    "week": lambda moment: week_at(ticks_of(moment), moment.timetuple().tm_yday),
    "weekday": lambda moment: weekday_at(ticks_of(moment)),
    "millisecond": lambda moment: plus_milliseconds(ticks_of(moment), 0) // TICKS_IN["millisecond"] % 1000,
}


def date_part(part: str, value: date | time) -> int:
    return _FIELDS[part](_utc(value)) if part in _FIELDS else getattr(_utc(value), part)


def date_add(part: str, count: int, value: date | time) -> datetime:
    moment = _utc(value)
    try:
        if part in MONTHS_IN:
            year, month = divmod(_months(moment) + count * MONTHS_IN[part], 12)
            day = min(moment.day, calendar.monthrange(year, month + 1)[1])
            return datetime.combine(date(year, month + 1, day), moment.time())
        ticks = ticks_of(moment) // 10 * 10
        return datetime_at(plus_milliseconds(ticks, count) if part == "millisecond" else ticks + count * TICKS_IN[part])
    except (OverflowError, ValueError):
        raise ConversionError(Problem.OVERFLOW) from None


def date_diff(part: str, start: date | time, end: date | time) -> Any:
    start, end = _utc(start), _utc(end)
    if part in MONTHS_IN:
        return _months(end) // MONTHS_IN[part] - _months(start) // MONTHS_IN[part]
    return _to_i4(boundaries_before(part, ticks_of(end)) - boundaries_before(part, ticks_of(start)))


def _months(moment: datetime) -> int:
    return moment.year * 12 + moment.month - 1
