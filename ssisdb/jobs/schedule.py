"""When a schedule of msdb occurs, by the wall clock. Time zones come later, in `plan`."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from itertools import count, takewhile

from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

_DAY = timedelta(days=1)
_SECOND = timedelta(seconds=1)
_LAST_DAY = datetime(9000, 1, 1)  # Intervals of up to 999 months are added to it, and datetime ends with 9999.
_SUBDAY_SECONDS = {2: 1, 4: 60, 8: 3600}
_RELATIVE_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "*", "mon-fri", "sat-sun")
_RELATIVE_PLACES = {1: 0, 2: 1, 4: 2, 8: 3, 16: -1}
_MOST_EMPTY_MONTHS = 48  # Then the day never comes, as the 31st of every twelfth month from June does not.


class Frequency(IntEnum):
    ONCE = 1
    DAILY = 4
    WEEKLY = 8
    MONTHLY = 16
    MONTHLY_RELATIVE = 32
    AGENT_START = 64


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive occurrences."""

    count: int
    first: datetime
    last: datetime


@dataclass(frozen=True, slots=True)
class Schedule:
    """The columns of sysschedules, which sp_add_schedule has checked."""

    freq_type: int
    freq_interval: int = 0
    freq_subday_type: int = 1
    freq_subday_interval: int = 0
    freq_relative_interval: int = 0
    freq_recurrence_factor: int = 0
    active_start_date: int = 19900101
    active_end_date: int = 99991231
    active_start_time: int = 0
    active_end_time: int = 235959

    def next_after(self, moment: datetime) -> datetime | None:
        return next((day + _SECOND * seconds[0] for day, seconds in self._after(moment)), None)

    def between(self, after: datetime, until: datetime) -> Stretch | None:
        """Count them a day at a time: a long outage may have missed millions."""
        stretch = None
        for day, seconds in self._after(after):
            if not (passed := seconds[: bisect_right(seconds, (until - day) / _SECOND)]):
                break
            count, first = (stretch.count, stretch.first) if stretch else (0, day + _SECOND * passed[0])
            stretch = Stretch(count + len(passed), first, day + _SECOND * passed[-1])
        return stretch

    def _after(self, moment: datetime) -> Iterator[tuple[datetime, range]]:
        """Each day with its occurrences, as seconds from its midnight."""
        times = self._times()
        # The day before may run on past midnight.
        since = max(datetime(moment.year, moment.month, moment.day) - _DAY, _date(self.active_start_date))
        until = min(_date(self.active_end_date), _LAST_DAY)
        for day in takewhile(lambda day: day <= until, self._days(since)):
            if later := times[bisect_right(times, (moment - day) / _SECOND) :]:
                yield day, later

    def _times(self) -> range:
        start, end = _seconds(self.active_start_time), _seconds(self.active_end_time)
        if self.freq_type == Frequency.ONCE or self.freq_subday_type not in _SUBDAY_SECONDS:
            return range(start, start + 1)
        if end < start:
            end += _DAY // _SECOND
        return range(start, end + 1, _SUBDAY_SECONDS[self.freq_subday_type] * self.freq_subday_interval)

    def _days(self, since: datetime) -> Iterator[datetime]:
        start = _date(self.active_start_date)
        match self.freq_type:
            case Frequency.ONCE:
                yield start
            case Frequency.DAILY:
                yield from _fired(IntervalTrigger(days=self.freq_interval, start_date=start, timezone=UTC), since)
            case Frequency.WEEKLY:
                # Unconfirmed: weeks start on Sunday, and count from the one that holds the start date.
                sunday = start - _DAY * (start.isoweekday() % 7)
                weekdays = [
                    IntervalTrigger(weeks=self.freq_recurrence_factor, start_date=sunday + _DAY * n, timezone=UTC)
                    for n in range(7)
                    if self.freq_interval >> n & 1
                ]
                yield from _fired(OrTrigger(weekdays), since)
            case Frequency.MONTHLY | Frequency.MONTHLY_RELATIVE:
                yield from (day for day in self._monthly(start, since) if day >= since)

    def _monthly(self, start: datetime, since: datetime) -> Iterator[datetime]:
        if self.freq_type == Frequency.MONTHLY:
            fields, place = {"day": str(self.freq_interval)}, 0
        else:
            fields = {"day_of_week": _RELATIVE_DAYS[self.freq_interval - 1]}
            place = _RELATIVE_PLACES[self.freq_relative_interval]
        trigger = CronTrigger(**fields, timezone=UTC)
        first, step, empty = _month(since), self.freq_recurrence_factor, 0
        for month in count(first + (_month(start) - first) % step, step):
            if empty > _MOST_EMPTY_MONTHS or month > _month(_LAST_DAY):
                return
            begin, end = (datetime(number // 12, number % 12 + 1, 1) for number in (month, month + 1))
            days = list(takewhile(end.__gt__, _fired(trigger, begin)))
            empty = 0 if days else empty + 1
            if days:
                yield days[place]


def _fired(trigger: IntervalTrigger | OrTrigger | CronTrigger, since: datetime) -> Iterator[datetime]:
    """Triggers are given the wall clock as UTC, where every day has 24 hours."""
    while True:
        day = trigger.get_next_fire_time(None, since.replace(tzinfo=UTC)).replace(tzinfo=None)
        yield day
        since = day + _DAY


def _date(number: int) -> datetime:
    return datetime(number // 10000, number // 100 % 100, number % 100)


def _seconds(number: int) -> int:
    return number // 10000 * 3600 + number // 100 % 100 * 60 + number % 100


def _month(day: datetime) -> int:
    return day.year * 12 + day.month - 1
