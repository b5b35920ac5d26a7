"""The current time, and time zones."""

import re
import time
from datetime import timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values import metadata, temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.temporal import DAY, MINUTE
from ssisdb.localserver.values.types import Kind, SqlType

_OFFSET = re.compile(r"([+-])(\d\d):([0-5]\d)", re.ASCII)


def now(of: SqlType, *, utc: bool = False) -> int | str | None:
    nanoseconds = time.time_ns()
    offset = 0 if utc else time.localtime(nanoseconds // 10**9).tm_gmtoff // 60
    return temporal.fit(temporal.UNIX_EPOCH + nanoseconds // 100 + offset * MINUTE, offset, of)


def _now(of: SqlType, *, utc: bool = False) -> Binder:
    def bind(call: Call) -> Operation:
        call.expect(0)
        return Operation(of, lambda: now(of, utc=utc), deterministic=False)

    return bind


def _with_offset(call: Call, ticks: int, offset: int, of: SqlType) -> int | str:
    value = temporal.fit(ticks, offset, of)
    if value is None:
        effect = "would cause the datetimeoffset to overflow the range of valid date range in either UTC or local time"
        raise SqlError(9813, f"The timezone provided to builtin function {call.name} {effect}.")
    return value


def _offset_type(of: SqlType) -> SqlType:
    return SqlType(Kind.DATETIMEOFFSET, scale=metadata.scale(of) if of.kind in t.TEMPORALS else 7)


def _set_offset(call: Call) -> Operation:
    """SWITCHOFFSET keeps the instant; TODATETIMEOFFSET keeps the wall-clock time."""
    call.expect(2)
    result = _offset_type(call.types[0])

    def run(value: str, zone: int | str) -> int | str:
        if isinstance(zone, str):
            match = _OFFSET.fullmatch(zone.strip(" "))
            zone = int(match[1] + "1") * (int(match[2]) * 60 + int(match[3])) if match else 24 * 60
        if abs(zone) > temporal.MAX_OFFSET_MINUTES:
            raise SqlError(9812, f"The timezone provided to builtin function {call.name} is invalid.")
        ticks, offset = temporal.local(value, result)
        return _with_offset(call, ticks + (zone - offset) * MINUTE * (call.name == "switchoffset"), zone, result)

    return call.strict(result, run, result, None if call.types[1].kind in t.STRINGS else t.INT)


@cache
def windows_zones() -> dict[str, str]:
    """The IANA zone of each Windows name, in lower case."""
    from tzlocal.windows_tz import win_tz

    retired = {"Kamchatka Standard Time": "Asia/Kamchatka", "Mid-Atlantic Standard Time": "Etc/GMT+2"}
    return {name.lower(): zone for name, zone in (win_tz | retired).items()}


def _at_time_zone(call: Call) -> Operation:
    call.require(0, t.TEMPORALS - {Kind.DATE, Kind.TIME})
    call.require(1, t.STRINGS)
    source, result = call.types[0], _offset_type(call.types[0])

    def minutes(span: timedelta | None) -> int:
        return round((span or timedelta()) / timedelta(minutes=1))

    def inside(ticks: int) -> int:
        """Python cannot shift the first and the last day."""
        return min(max(ticks, 2 * DAY), temporal.END - 2 * DAY)

    def run(value: Any, name: str) -> int | str:
        if name.lower() not in windows_zones():
            raise SqlError(9820, f"The time zone parameter '{name}' provided to AT TIME ZONE clause is invalid.")
        zone = ZoneInfo(windows_zones()[name.lower()])
        ticks, offset = temporal.local(value, source)
        if source.kind is not Kind.DATETIMEOFFSET:
            # A time that is skipped or repeated is read with the offset from before the change.
            offset = minutes(zone.utcoffset(temporal.to_datetime(inside(ticks))))
        utc = ticks - offset * MINUTE
        offset = minutes(temporal.to_datetime(inside(utc), 0).astimezone(zone).utcoffset())
        return _with_offset(call, utc + offset * MINUTE, offset, result)

    return call.strict(result, run)


BINDERS: dict[str, Binder] = {
    "AT TIME ZONE": _at_time_zone,
    "CURRENT_TIMESTAMP": _now(t.DATETIME),
    "GETDATE": _now(t.DATETIME),
    "GETUTCDATE": _now(t.DATETIME, utc=True),
    "SWITCHOFFSET": _set_offset,
    "SYSDATETIME": _now(t.DATETIME2),
    "SYSDATETIMEOFFSET": _now(t.DATETIMEOFFSET),
    "SYSUTCDATETIME": _now(t.DATETIME2, utc=True),
    "TODATETIMEOFFSET": _set_offset,
}
