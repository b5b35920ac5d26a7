"""Dates and times to 100 nanoseconds, which is one digit more than Python's own types keep."""

from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import TypeVar

TICKS_PER_SECOND = 10_000_000
TICKS_PER_MINUTE = 60 * TICKS_PER_SECOND
TICKS_PER_DAY = 86_400 * TICKS_PER_SECOND

EPOCH = datetime(1970, 1, 1)
DAY_ZERO = datetime(1899, 12, 30)  # of DT_DATE, and of numbers cast to dates

_MICROSECOND = timedelta(microseconds=1)
_Value = TypeVar("_Value", datetime, time)

_zone: tzinfo | None = None


def use_zone(zone: tzinfo | None) -> None:
    """Set the time zone of `today` for the process, which runs one execution at a time."""
    global _zone
    _zone = zone


def today() -> date:
    """Return the day that a time takes when it becomes a date and time."""
    return datetime.now(_zone).date()


class PreciseDateTime(datetime):
    seventh_digit = 0


class PreciseTime(time):
    seventh_digit = 0


def seventh_digit(value: object) -> int:
    return getattr(value, "seventh_digit", 0)


def with_seventh_digit(value: _Value, digit: int) -> _Value:
    if not digit:
        return value
    clock = (value.hour, value.minute, value.second, value.microsecond, value.tzinfo)
    precise = (
        PreciseDateTime(value.year, value.month, value.day, *clock)
        if isinstance(value, datetime)
        else PreciseTime(*clock)
    )
    precise.seventh_digit = digit
    return precise


def fraction_ticks(value: datetime | time) -> int:
    return value.microsecond * 10 + seventh_digit(value)


def offset_minutes(value: object) -> int:
    offset = value.utcoffset() if isinstance(value, datetime) else None
    return offset // timedelta(minutes=1) if offset else 0


def ticks_of(value: date | time) -> int:
    """Return the ticks since 1970 (in UTC, for a value with an offset), or since midnight for a time."""
    days = 0 if isinstance(value, time) else value.toordinal() - EPOCH.toordinal()
    if not isinstance(value, datetime | time):
        return days * TICKS_PER_DAY
    minutes = value.hour * 60 + value.minute - offset_minutes(value)
    return days * TICKS_PER_DAY + (minutes * 60 + value.second) * TICKS_PER_SECOND + fraction_ticks(value)


def datetime_at(ticks: int, offset: int | None = None) -> datetime:
    """Undo `ticks_of`; with an offset in minutes the result is aware. Raises OverflowError outside years 1 to 9999."""
    microseconds, digit = divmod(ticks + (offset or 0) * TICKS_PER_MINUTE, 10)
    value = EPOCH + microseconds * _MICROSECOND
    if offset is not None:
        value = value.replace(tzinfo=timezone(timedelta(minutes=offset)))
    return with_seventh_digit(value, digit)


def time_at(ticks: int) -> time:
    microseconds, digit = divmod(ticks % TICKS_PER_DAY, 10)
    return with_seventh_digit((EPOCH + microseconds * _MICROSECOND).time(), digit)


FIRST_TICK = ticks_of(datetime.min)
LAST_TICK = ticks_of(datetime.max) + 9
