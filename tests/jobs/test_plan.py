from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest

from ssisdb.jobs.plan import Plan, advance
from ssisdb.jobs.schedule import Schedule

BERLIN = "Europe/Berlin"
NIGHTLY = Schedule(4, 1, active_start_time=23000)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def named(_):
    return BERLIN


def servers_offset(now):
    return str(now.astimezone(ZoneInfo(BERLIN)).utcoffset() // timedelta(minutes=1))


def lived(schedule, start, hours, zone_at, asleep=lambda now: False):
    """Look each minute, as poll_jobs decides when to. Returns the UTC times that fired, and what was missed."""
    plan, next_run, fired, missed = Plan(uuid4(), 1, 0, utc(start), None, None, schedule), None, [], []
    for minute in range(hours * 60):
        now = utc(start) + timedelta(minutes=minute, milliseconds=20)
        if not asleep(now) and (plan.planned_zone != zone_at(now) or (next_run and next_run <= now)):
            moved = advance(plan, now, zone_at(now))
            plan = replace(plan, planned_zone=zone_at(now), handled_until=moved.handled_until)
            next_run = moved.next_run
            assert next_run is None or next_run > now
            fired += [f"{now:%d %H:%M}"] if moved.fires else []
            missed += [(moved.missed.count, f"{moved.missed.first:%d %H:%M}")] if moved.missed else []
    return fired, missed


@pytest.mark.parametrize("zone_at", [named, servers_offset])
class TestDaylightSaving:
    def test_a_time_that_spring_leaves_out_fires_as_the_clock_jumps(self, zone_at):
        assert lived(NIGHTLY, "2024-03-30", 60, zone_at) == (["30 01:30", "31 01:00", "01 00:30"], [])

    def test_a_time_that_autumn_repeats_fires_once(self, zone_at):
        assert lived(NIGHTLY, "2024-10-26", 60, zone_at) == (["26 00:30", "27 00:30", "28 01:30"], [])

    def test_a_restart_in_the_repeated_hour_repeats_nothing(self, zone_at):
        asleep = lambda now: utc("2024-10-27 00:31") < now < utc("2024-10-27 01:29")  # noqa: E731

        assert lived(NIGHTLY, "2024-10-27", 5, zone_at, asleep) == (["27 00:30"], [])

    def test_several_times_in_the_gap_fire_as_one_and_the_others_are_recorded(self, zone_at):
        fired, missed = lived(Schedule(4, 1, 4, 30), "2024-03-31 00:10", 2, zone_at)

        assert (fired, missed) == (["31 00:30", "31 01:00", "31 01:30", "31 02:00"], [(2, "31 02:00")])

    def test_a_schedule_added_in_the_second_pass_fires_in_it(self, zone_at):
        assert lived(NIGHTLY, "2024-10-27 01:10", 2, zone_at) == (["27 01:30"], [])


@pytest.mark.parametrize(("back", "expected"), [("01:34", (["10 01:34"], [])), ("01:36", ([], [(1, "10 02:30")]))])
def test_a_late_agent_has_five_minutes(back, expected):
    asleep = lambda now: utc("2024-01-10 01:00") < now < utc(f"2024-01-10 {back}")  # noqa: E731

    assert lived(NIGHTLY, "2024-01-10", 3, named, asleep) == expected


def test_what_came_due_before_any_agent_ran_is_recorded():
    assert lived(NIGHTLY, "2024-01-10", 60, named, lambda now: now < utc("2024-01-12 11:00")) == ([], [(3, "10 02:30")])


def test_a_single_run_that_had_passed_when_it_was_added_is_recorded_and_not_run():
    once = Schedule(1, active_start_date=20240110, active_start_time=5900)

    assert lived(once, "2024-01-10", 1, named) == ([], [(1, "10 00:59")])
    assert lived(once, "2024-01-09 23:30", 2, named) == (["09 23:59"], [])
