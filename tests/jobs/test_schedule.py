import calendar
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisdb.jobs.schedule import Schedule


def following(schedule, after, count):
    moment, found = datetime.fromisoformat(after), []
    while len(found) < count and (moment := schedule.next_after(moment)):
        found.append(f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00"))
    return found


def monthly(day, place=0, every=1, start=20240101):
    return Schedule(32 if place else 16, day, 1, 0, place, every, start)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (Schedule(1, active_start_date=20240305, active_start_time=143000), ["2024-03-05 14:30"]),
        (Schedule(4, 3, active_start_date=20231230), ["2024-01-02", "2024-01-05", "2024-01-08"]),
        (Schedule(4, 1, active_end_date=20240103), ["2024-01-02", "2024-01-03"]),
        (Schedule(8, 2 + 32, 1, 0, 0, 2, 20240103), ["2024-01-05", "2024-01-15", "2024-01-19"]),
        (monthly(31), ["2024-01-31", "2024-03-31", "2024-05-31"]),
        (monthly(29, every=12, start=20240201), ["2024-02-29", "2028-02-29", "2032-02-29"]),
        (monthly(31, every=12, start=20240601), []),
        (monthly(15, every=5, start=20231120), ["2024-04-15", "2024-09-15", "2025-02-15"]),
        (monthly(3, place=2), ["2024-01-09", "2024-02-13", "2024-03-12"]),
        (monthly(8, place=16), ["2024-01-31", "2024-02-29", "2024-03-31"]),
        (monthly(9, place=16), ["2024-01-31", "2024-02-29", "2024-03-29"]),
        (monthly(10, place=1, every=4), ["2024-01-06", "2024-05-04", "2024-09-01"]),
        (
            Schedule(4, 1, 4, 45, 0, 0, 20240101, 99991231, 80000, 90000),
            ["2024-01-01 08:00", "2024-01-01 08:45", "2024-01-02 08:00"],
        ),
        (
            Schedule(8, 1, 8, 2, 0, 1, 20230101, 99991231, 230000, 10000),
            ["2024-01-01 01:00", "2024-01-07 23:00", "2024-01-08 01:00"],
        ),
        (Schedule(64), []),
    ],
)
def test_occurrences(schedule, expected):
    assert following(schedule, "2024-01-01", 3) == expected


def occurs_on(schedule, start, day):
    """The rules once more, a day at a time and without triggers."""
    weekday = day.isoweekday() % 7
    if schedule.freq_type == 4:
        return (day - start).days % schedule.freq_interval == 0
    if schedule.freq_type == 8:
        weeks = ((day - start).days + start.isoweekday() % 7) // 7
        return weeks % schedule.freq_recurrence_factor == 0 and bool(schedule.freq_interval & 2**weekday)
    if (day.year * 12 + day.month - start.year * 12 - start.month) % schedule.freq_recurrence_factor:
        return False
    if schedule.freq_type == 16:
        return day.day == schedule.freq_interval
    wanted = {8: range(7), 9: range(1, 6), 10: (0, 6)}.get(schedule.freq_interval, [schedule.freq_interval - 1])
    month = [day.replace(day=n + 1) for n in range(calendar.monthrange(day.year, day.month)[1])]
    days = [each for each in month if each.isoweekday() % 7 in wanted]
    return day == days[{1: 0, 2: 1, 4: 2, 8: 3, 16: -1}[schedule.freq_relative_interval]]


@given(
    st.sampled_from([(4, 40), (8, 127), (16, 31), (32, 10)]).flatmap(
        lambda kind: st.tuples(st.just(kind[0]), st.integers(1, kind[1]))
    ),
    st.sampled_from([1, 2, 4, 8, 16]),
    st.integers(1, 5),
    st.dates(date(2020, 1, 1), date(2024, 6, 1)),
)
def test_the_triggers_agree_with_a_walk_through_the_calendar(kind, place, every, start):
    schedule = Schedule(*kind, 8, 5, place, every, int(f"{start:%Y%m%d}"), 99991231, 13000)
    days = [date(2024, 1, 1) + timedelta(n) for n in range(366)]
    expected = [day for day in days if day >= start and occurs_on(schedule, start, day)]

    found = schedule.between(datetime(2024, 1, 1), datetime(2025, 1, 1))

    if expected:
        assert (found.count, found.first.date(), found.last.date()) == (5 * len(expected), expected[0], expected[-1])
    else:
        assert found is None


def test_a_year_of_seconds_is_counted():
    found = Schedule(4, 1, 2, 1).between(datetime(2023, 1, 1), datetime(2024, 1, 1))

    assert (found.count, found.first, found.last) == (365 * 86400, datetime(2023, 1, 1, 0, 0, 1), datetime(2024, 1, 1))
