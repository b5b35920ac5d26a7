"""Dates and times as ticks of 100 ns: their ranges, their precision and their parts."""

from datetime import date, datetime, timedelta, timezone
from typing import Any

from ssisdb.localserver.values.types import Kind, SqlType

MILLISECOND = 10_000
SECOND = 10_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
UTC_DIGITS = 19
MAX_OFFSET_MINUTES = 14 * 60

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def from_date(day: date) -> int:
    return (day.toordinal() - 1) * DAY


def to_date(ticks: int) -> date:
    return date.fromordinal(ticks // DAY + 1)


EPOCH = from_date(date(1900, 1, 1))  # day 0 of datetime, and the date of a time alone
UNIX_EPOCH = from_date(date(1970, 1, 1))
END = from_date(date.max) + DAY

RANGES = {
    Kind.DATETIME: (from_date(date(1753, 1, 1)), END),
    Kind.SMALLDATETIME: (EPOCH, from_date(date(2079, 6, 7))),
}


def from_datetime(moment: datetime) -> int:
    """The ticks of its wall-clock time."""
    return (moment.replace(tzinfo=None) - datetime.min) // timedelta(microseconds=1) * 10


def to_datetime(ticks: int, offset: int | None = None) -> datetime:
    zone = None if offset is None else timezone(timedelta(minutes=offset))
    return (datetime.min + timedelta(microseconds=ticks // 10)).replace(tzinfo=zone)


def clock(ticks: int) -> tuple[int, int, int, int]:
    """Hour, minute, second and the ticks left over."""
    seconds, fraction = divmod(ticks % DAY, SECOND)
    return seconds // 3600, seconds // 60 % 60, seconds % 60, fraction


def pack_offset(utc: int, offset: int) -> str:
    return f"{utc:019d}{offset:+04d}"


def unpack_offset(value: str) -> tuple[int, int]:
    """The UTC ticks and the offset in minutes of a datetimeoffset."""
    return int(value[:UTC_DIGITS]), int(value[UTC_DIGITS:])


def offset_text(offset: int) -> str:
    return f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"


def to_300ths(ticks: int) -> int:
    return (ticks * 3 + 50_000) // 100_000


def from_300ths(count: int) -> int:
    return (count * 100_000 + 1) // 3


def local(value: Any, of: SqlType) -> tuple[int, int]:
    """The wall-clock ticks and the offset of any date or time value."""
    if of.kind is Kind.DATETIMEOFFSET:
        utc, offset = unpack_offset(value)
        return utc + offset * MINUTE, offset
    return (value + EPOCH if of.kind is Kind.TIME else value), 0


def shown(value: Any, of: SqlType) -> tuple[int, int]:
    """As `local`, with a datetime's 300ths of a second rounded to the milliseconds that users see."""
    if of.kind is Kind.DATETIME:
        return (value + MILLISECOND // 2) // MILLISECOND * MILLISECOND, 0
    return local(value, of)


def fit(ticks: int, offset: int, of: SqlType) -> int | str | None:
    """The value of the type that is nearest to a wall-clock time, or None if that is out of its range."""
    kind = of.kind
    if kind is Kind.DATE:
        ticks -= ticks % DAY
    elif kind is Kind.DATETIME:
        ticks = from_300ths(to_300ths(ticks))
    elif kind is Kind.SMALLDATETIME:
        ticks = (from_300ths(to_300ths(ticks)) + MINUTE // 2) // MINUTE * MINUTE
    else:
        unit: int = 10 ** (7 - of.scale)
        if kind is Kind.TIME:
            return min((ticks % DAY + unit // 2) // unit * unit, DAY - unit)
        if ticks < END:
            ticks = min((ticks + unit // 2) // unit * unit, END - unit)
    first, end = RANGES.get(kind, (0, END))
    if not first <= ticks < end:
        return None
    if kind is not Kind.DATETIMEOFFSET:
        return ticks
    utc = ticks - offset * MINUTE
    return pack_offset(utc, offset) if 0 <= utc < END else None
