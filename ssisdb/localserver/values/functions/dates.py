"""Functions that take dates apart, build them and compute with them."""

from calendar import monthrange
from datetime import date
from typing import Any

from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.values import decimals, temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.coercion import common_type
from ssisdb.localserver.values.functions import date_parts
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.functions.date_parts import MONTHS_IN, OF_THE_CLOCK, TICKS_IN
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.temporal import DAY, HOUR, MINUTE, SECOND
from ssisdb.localserver.values.types import Kind, SqlType


def _moment_type(of: SqlType, for_text: SqlType) -> SqlType:
    return of if of.kind in t.TEMPORALS else for_text if of.kind in t.TEXTS else t.DATETIME


def _unsupported_part(call: Call, part: str, of: SqlType) -> SqlError:
    return SqlError(9810, f"The datepart {part} is not supported by date function {call.name} for data type {of.name}.")


def _check_part(call: Call, part: str, of: SqlType) -> None:
    lacks = Kind.DATE if part in OF_THE_CLOCK else Kind.TIME
    if of.kind is lacks or (part == "tzoffset" and of.kind not in (Kind.DATETIME2, Kind.DATETIMEOFFSET)):
        raise _unsupported_part(call, part, of)


def _part(call: Call) -> Operation:
    """YEAR, MONTH and DAY."""
    call.expect(1)
    of, read = _moment_type(call.types[0], t.DATETIMEOFFSET), date_parts.READERS[call.name]
    _check_part(call, call.name, of)
    return call.strict(t.INT, lambda value: read(temporal.local(value, of)[0]), of)


def _datepart(call: Call) -> Operation:
    call.expect(2)
    part, of = date_parts.named_part(call), _moment_type(call.types[1], t.DATETIMEOFFSET)
    _check_part(call, part, of)

    def number(_: str, value: Any) -> int:
        ticks, offset = temporal.shown(value, of)
        return offset if part == "tzoffset" else date_parts.READERS[part](ticks)

    def name(_: str, value: Any) -> str:
        if part == "weekday":
            return temporal.WEEKDAYS[temporal.local(value, of)[0] // DAY % 7]
        found = number(part, value)
        return temporal.MONTHS[found - 1] if part == "month" else temporal.offset_text(found) if zone else str(found)

    zone = part == "tzoffset"
    return (
        call.strict(t.INT, number, None, of) if call.name == "datepart" else call.strict(t.nvarchar(30), name, None, of)
    )


def _add_months(ticks: int, months: int, *, to_end: bool = False) -> int:
    """Out of every type's range if the year is."""
    year, month = divmod(date_parts.month_number(ticks) + months, 12)
    if not 1 <= year <= 9999:
        return -DAY
    last = monthrange(year, month + 1)[1]
    day = last if to_end else min(temporal.to_date(ticks).day, last)
    return temporal.from_date(date(year, month + 1, day)) + ticks % DAY


def _fitted(ticks: int, offset: int, of: SqlType) -> int | str:
    value = temporal.fit(ticks, offset, of)
    if value is None:
        raise SqlError(517, f"Adding a value to a '{of.name}' column caused an overflow.")
    return value


def _dateadd(call: Call) -> Operation:
    call.expect(3)
    call.require(1, t.NUMBERS)
    part, of = date_parts.named_part(call), _moment_type(call.types[2], t.DATETIME)
    _check_part(call, part, of)
    if part in ("iso_week", "tzoffset") or (part in ("microsecond", "nanosecond") and of.kind in t.OLD_DATETIMES):
        raise _unsupported_part(call, part, of)

    def run(_: str, count: int, value: Any) -> int | str:
        ticks, offset = temporal.local(value, of)
        if part in MONTHS_IN:
            return _fitted(_add_months(ticks, count * MONTHS_IN[part]), offset, of)
        step = decimals.divide(count, 100) if part == "nanosecond" else count * TICKS_IN[part]
        return _fitted(ticks + step, offset, of)

    return call.strict(of, run, None, t.INT, of)


def _datediff(call: Call) -> Operation:
    call.expect(3)
    part, result = date_parts.named_part(call), t.INT if call.name == "datediff" else t.BIGINT
    if part in ("iso_week", "tzoffset"):
        raise CompileError(9806, f"The datepart {part} is not supported by date function {call.name}.", state=0)
    first, second = (_moment_type(of, t.DATETIMEOFFSET) for of in call.types[1:])
    low, high = t.INTEGER_RANGES[result.kind]

    def count(value: Any, of: SqlType) -> int:
        ticks, offset = temporal.local(value, of)
        return date_parts.boundaries_before(part, ticks - offset * MINUTE)

    def run(_: str, start: Any, end: Any) -> int:
        difference = count(end, second) - count(start, first)
        if not low <= difference <= high:
            message = (
                f"The {call.name} function resulted in an overflow. The number of dateparts separating two date/time "
                f"instances is too large. Try to use {call.name} with a less precise datepart."
            )
            raise SqlError(535, message, state=0)
        return difference

    return call.strict(result, run, None, first, second)


def _datetrunc(call: Call) -> Operation:
    call.expect(2)
    call.require(1, t.TEMPORALS | t.STRINGS)
    part, of = date_parts.named_part(call), _moment_type(call.types[1], t.DATETIME2)
    _check_part(call, part, of)
    digits = {"millisecond": 3, "microsecond": 6}.get(part, 0)
    if part in ("weekday", "tzoffset", "nanosecond") or digits > (3 if of.kind is Kind.DATETIME else of.scale):
        raise _unsupported_part(call, part, of)

    def run(_: str, value: Any) -> int | str:
        ticks, offset = temporal.shown(value, of)
        return _fitted(date_parts.truncated(part, ticks), offset, of)

    return call.strict(of, run, None, of)


def _date_bucket(call: Call) -> Operation:
    call.expect(3, 4)
    call.require(1, t.NUMBERS)
    for index in (2, 3):
        call.require(index, t.TEMPORALS)
    part, of = date_parts.named_part(call), _moment_type(common_type(call.types[2:]), t.DATETIME)
    _check_part(call, part, of)
    if part in ("dayofyear", "weekday", "iso_week", "tzoffset", "microsecond", "nanosecond"):
        raise _unsupported_part(call, part, of)

    def run(_: str, width: int, value: Any, origin: Any = None) -> int | str:
        if width <= 0:
            advice = "Only positive values are allowed."
            raise SqlError(9834, f"Invalid bucket width value passed to date_bucket function. {advice}")
        ticks, offset = temporal.shown(value, of)
        start, start_offset = (temporal.EPOCH, 0) if origin is None else temporal.shown(origin, of)
        start += (offset - start_offset) * MINUTE
        if part not in MONTHS_IN:
            return _fitted(ticks - (ticks - start) % (width * TICKS_IN[part]), offset, of)
        months = date_parts.month_number(ticks) - date_parts.month_number(start)
        months -= _add_months(start, months) > ticks
        return _fitted(_add_months(start, months - months % (width * MONTHS_IN[part])), offset, of)

    return call.strict(of, run, None, t.INT, of, of)


def _eomonth(call: Call) -> Operation:
    call.expect(1, 2)
    call.require(0, t.TEMPORALS - {Kind.TIME} | t.STRINGS)
    return call.strict(
        t.DATE, lambda day, months=0: _fitted(_add_months(day, months, to_end=True), 0, t.DATE), t.DATE, t.INT
    )


def _from_parts(kind: Kind, fields: str) -> Binder:
    names = fields.split()

    def bind(call: Call) -> Operation:
        call.expect(len(names))
        scale = call.whole_number(-1) if kind in t.SCALED_TEMPORALS else 0
        if scale is None or not 0 <= scale <= 7:
            advice = "must be integer constants and integer constant expressions"
            raise CompileError(
                10760, f"Scale argument is not valid. Valid expressions for data type {kind.value} {advice}."
            )
        of = SqlType(kind, scale=scale)
        return call.strict(
            of, lambda *values: _build(of, **dict(zip(names, values, strict=True))), *[t.INT] * len(names)
        )

    return bind


def _build(of: SqlType, **parts: int) -> int | str:
    digits = 3 if of.kind is Kind.DATETIME else of.scale
    limits = {"hour": (24, HOUR), "minute": (60, MINUTE), "second": (60, SECOND)}
    limits["fraction"] = 10**digits, 10 ** (7 - digits)
    hours, minutes = parts.get("offset_hours", 0), parts.get("offset_minutes", 0)
    offset = hours * 60 + minutes
    valid = hours * minutes >= 0 and abs(minutes) < 60 and abs(offset) <= temporal.MAX_OFFSET_MINUTES
    valid &= all(0 <= parts.get(name, 0) < limit for name, (limit, _) in limits.items())
    try:
        day = temporal.from_date(date(parts.get("year", 1), parts.get("month", 1), parts.get("day", 1)))
    except ValueError:
        day = -DAY
    value = temporal.fit(day + sum(parts.get(name, 0) * unit for name, (_, unit) in limits.items()), offset, of)
    if value is None or not valid:
        reason = "some of the arguments have values which are not valid"
        raise SqlError(289, f"Cannot construct data type {of.name}, {reason}.")
    return value


BINDERS: dict[str, Binder] = {
    "DATEADD": _dateadd,
    "DATEDIFF": _datediff,
    "DATEDIFF_BIG": _datediff,
    "DATEFROMPARTS": _from_parts(Kind.DATE, "year month day"),
    "DATENAME": _datepart,
    "DATEPART": _datepart,
    "DATETIME2FROMPARTS": _from_parts(Kind.DATETIME2, "year month day hour minute second fraction scale"),
    "DATETIMEFROMPARTS": _from_parts(Kind.DATETIME, "year month day hour minute second fraction"),
    "DATETIMEOFFSETFROMPARTS": _from_parts(
        Kind.DATETIMEOFFSET, "year month day hour minute second fraction offset_hours offset_minutes scale"
    ),
    "DATETRUNC": _datetrunc,
    "DATE_BUCKET": _date_bucket,
    "DAY": _part,
    "EOMONTH": _eomonth,
    "MONTH": _part,
    "SMALLDATETIMEFROMPARTS": _from_parts(Kind.SMALLDATETIME, "year month day hour minute"),
    "TIMEFROMPARTS": _from_parts(Kind.TIME, "hour minute second fraction scale"),
    "YEAR": _part,
}
