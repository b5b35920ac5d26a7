"""Decides what one schedule of one job does now: what fires, what was missed, and when to look again.

An occurrence is a time on the wall clock, and is handled once when the clock has reached it. So one in the hour that
spring leaves out fires as the clock jumps, and one in the hour that autumn repeats fires in the first pass only.
"""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from ssisdb.jobs.schedule import Frequency, Schedule, Stretch

LATEST_START = timedelta(minutes=5)  # Enough for a restart, yet last night's load does not start at noon.

_BEFORE_ALL = datetime(1980, 1, 1)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True, slots=True)
class Plan:
    """A row of internal.job_schedules."""

    job_id: UUID
    schedule_id: int
    version: int
    changed_time: datetime
    planned_zone: str | None  # None if it has changed since it was last advanced
    handled_until: datetime | None
    schedule: Schedule

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "Plan":
        job_id, schedule_id, version, changed_time, planned_zone, handled_until, *columns = row
        handled_until = handled_until and handled_until.replace(tzinfo=None)
        return cls(job_id, schedule_id, version, changed_time, planned_zone, handled_until, Schedule(*columns))


@dataclass(frozen=True, slots=True)
class Advance:
    handled_until: datetime
    next_run: datetime | None
    fires: datetime | None
    missed: Stretch | None


def advance(plan: Plan, now: datetime, zone_name: str) -> Advance:
    zone, schedule, now = zone_of(zone_name), plan.schedule, now.astimezone(UTC)
    clock = _wall(now, zone)
    since = plan.handled_until or _BEFORE_ALL
    # What the clock jumped over is not late, so this reads the clock as it was then.
    earliest = min(clock - LATEST_START, _wall(now - LATEST_START, zone_of(plan.planned_zone or zone_name)))
    if plan.planned_zone is None:
        changed = _wall(plan.changed_time, zone)
        earliest = max(earliest, changed.replace(microsecond=0))
        # A single run whose time had passed when it was added is reported.
        if schedule.freq_type != Frequency.ONCE:
            since = max(since, changed)

    fires, missed = None, schedule.between(since, clock)
    if missed and missed.last >= earliest:
        fires, missed = missed.last, schedule.between(since, missed.last - _TICK)
    handled_until = max(since, clock)
    following = schedule.next_after(handled_until)
    return Advance(handled_until, following and _when_reached(following, zone, now), fires, missed)


def zone_of(name: str) -> tzinfo:
    """`name` is a zone's, or an offset in minutes."""
    return timezone(timedelta(minutes=int(name))) if name.lstrip("-").isdecimal() else ZoneInfo(name)


def _wall(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None)


def _when_reached(wall: datetime, zone: tzinfo, now: datetime) -> datetime:
    """The first moment after now at which the clock shows this time or a later one."""
    early, late = sorted(wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if _wall(early, zone) == wall:
        moment = early if early > now else late
    else:
        seconds = range(round((late - early).total_seconds()))
        jump = bisect_left(seconds, wall, key=lambda second: _wall(early + timedelta(seconds=second), zone))
        moment = early + timedelta(seconds=jump)
    return moment.astimezone(timezone(moment.astimezone(zone).utcoffset() or timedelta()))
