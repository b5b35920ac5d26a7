"""The procedures that define jobs and describe them."""

from datetime import datetime
from uuid import uuid4

import pytest

from ssisdb.catalog.connection import Columns
from tests.support.catalog import refused, unique
from tests.support.jobs import GO_TO, HALF_PAST_TWO, tsql

ROUTES = "step_id, step_name, on_success_action, on_success_step_id, on_fail_action, on_fail_step_id"


def described(msdb, call):
    """The first result set of a call, a dictionary a row."""
    items = list(msdb.connection.stream(f"EXEC ssis_jobs.{call}"))
    names = next(item.names for item in items if isinstance(item, Columns))
    return [dict(zip(names, item, strict=True)) for item in items if isinstance(item, tuple)]


def test_an_update_changes_only_what_it_is_given(msdb):
    name = msdb.job(tsql("SELECT 1", retry_attempts=2, database_name="Sales"), description="Loads", enabled=0)
    renamed = unique("Renamed")
    msdb.made.append(renamed)

    msdb.call("sp_update_job", job_name=name, new_name=renamed)
    msdb.call("sp_update_jobstep", job_name=renamed, step_id=1, command="SELECT 2")

    assert msdb.of_job(renamed, "enabled, description, version_number", "sysjobs") == [(0, "Loads", 4)]
    assert msdb.of_job(renamed, "command, retry_attempts, database_name", "sysjobsteps") == [("SELECT 2", 2, "Sales")]


def test_an_owner_is_a_login_of_this_server_or_only_a_name(msdb, catalog):
    login = catalog.host.login()
    names = [msdb.job(owner_login_name=owner) for owner in (login, "CORP\\gone")]

    assert [msdb.of_job(name, "IIF(owner_sid IS NULL, NULL, SUSER_SNAME(owner_sid))", "sysjobs") for name in names] == [
        [(login,)],
        [(None,)],
    ]


def test_inserting_and_deleting_a_step_keeps_actions_on_their_steps(msdb):
    name = msdb.job(tsql("--", on_fail_action=GO_TO, on_fail_step_id=3), tsql("--"), tsql("--"))
    msdb.call("sp_update_job", job_name=name, start_step_id=2)

    msdb.call(
        "sp_add_jobstep", job_name=name, step_id=2, step_name="new", on_success_action=GO_TO, on_success_step_id=3
    )
    inserted = msdb.of_job(name, ROUTES, "sysjobsteps", "ORDER BY step_id")
    start = msdb.of_job(name, "start_step_id", "sysjobs")
    msdb.call("sp_delete_jobstep", job_name=name, step_id=3)

    assert inserted == [(1, "s1", 3, 0, 4, 4), (2, "new", 4, 3, 2, 0), (3, "s2", 3, 0, 2, 0), (4, "s3", 1, 0, 2, 0)]
    assert (start, msdb.of_job(name, "start_step_id", "sysjobs")) == ([(3,)], [(1,)])
    assert msdb.of_job(name, ROUTES, "sysjobsteps", "ORDER BY step_id") == [
        (1, "s1", 3, 0, 4, 3),
        (2, "new", 1, 0, 2, 0),
        (3, "s3", 1, 0, 2, 0),
    ]


def test_what_is_wrong_or_unsupported_is_refused_by_name(msdb):
    name = msdb.job(tsql("--"))
    step, schedule = {"job_name": name, "step_name": "x"}, {"job_name": name, "name": "x"}
    cases = [
        ("sp_add_job", {"job_name": name.upper()}, "14261"),
        ("sp_add_job", {"job_name": "x", "category_name": "None such"}, "sp_add_category"),
        (
            "sp_add_job",
            {"job_name": "x", "notify_level_email": 2, "notify_email_operator_name": "DBAs"},
            "'DBAs' is not supp",
        ),
        ("sp_update_job", {"job_name": "None such"}, "14262"),
        ("sp_update_job", {"job_name": name, "start_step_id": 2}, "no step 2"),
        ("sp_add_jobserver", {"job_name": name}, "Several target servers"),
        ("sp_add_jobstep", {**step, "subsystem": "CmdExec"}, "subsystem CMDEXEC is not supported"),
        ("sp_add_jobstep", {**step, "subsystem": "SSIS", "command": "/FILE x.dtsx"}, "without /ISSERVER"),
        ("sp_add_jobstep", {**step, "proxy_name": "ETL"}, "proxy is not supported"),
        ("sp_add_jobstep", {**step, "step_id": 3}, "from 1 to 2"),
        ("sp_add_jobstep", {**step, "step_name": "S1"}, "already has a step"),
        ("sp_add_jobstep", {**step, "on_fail_action": GO_TO}, "number of another step"),
        (
            "sp_update_jobstep",
            {"job_name": name, "step_id": 1, "subsystem": "PowerShell"},
            "POWERSHELL is not supported",
        ),
        ("sp_add_jobschedule", {**schedule, "freq_type": 128}, "idle"),
        ("sp_add_jobschedule", {**schedule, "freq_type": 8, "freq_interval": 2}, "@freq_recurrence_factor"),
        ("sp_add_jobschedule", {**schedule, "active_start_date": 20240230}, "YYYYMMDD"),
        ("sp_add_jobschedule", {**schedule, "active_start_time": 26000}, "HHMMSS"),
        ("sp_add_category", {"class": "ALERT", "name": "x"}, "class JOB"),
        ("sp_stop_job", {"job_name": name}, "22022"),
        ("sp_start_job", {"job_name": name, "step_name": "x"}, "no step 'x'"),
        ("sp_start_job", {}, "either @job_id or @job_name"),
    ]
    for procedure, arguments, cause in cases:
        with refused(match=cause):
            msdb.call(procedure, **arguments)

    assert (msdb.of_job(name, "step_name", "sysjobsteps"), msdb.of_job(name, "1", "sysjobschedules")) == ([("s1",)], [])


def test_a_refusal_returns_1_and_lets_a_script_roll_itself_back(msdb):
    batch = """BEGIN TRANSACTION; DECLARE @code int;
    EXEC @code = ssis_jobs.sp_add_jobstep @job_name = N'None such', @step_name = N'x';
    SELECT @code, @@TRANCOUNT; ROLLBACK TRANSACTION;"""

    assert [item for item in msdb.connection.stream(batch) if isinstance(item, tuple)] == [(1, 1)]


def test_a_job_without_a_server_does_not_start_and_has_no_next_run(msdb):
    name = msdb.job(tsql("--"), schedule=HALF_PAST_TWO)
    planned = msdb.listed(name).next_run

    msdb.call("sp_delete_jobserver", job_name=name)

    assert (planned.replace(tzinfo=None), msdb.listed(name).next_run) == (datetime(2100, 1, 1, 2, 30), None)
    with refused(match="sp_add_jobserver"):
        msdb.client.start(name)


def test_jobs_share_a_schedule_until_the_last_one_is_deleted(msdb):
    first, second, schedule = msdb.job(tsql("--")), msdb.job(tsql("--")), unique("Shared")
    msdb.call("sp_add_schedule", schedule_name=schedule, **HALF_PAST_TWO)
    for name in (first, second):
        msdb.call("sp_attach_schedule", job_name=name, schedule_name=schedule)

    msdb.call("sp_update_schedule", name=schedule, active_start_time=40000)
    with refused(match="@force_delete"):
        msdb.call("sp_delete_schedule", schedule_name=schedule)
    msdb.call("sp_delete_job", job_name=first)

    [shown] = described(msdb, f"sp_help_schedule @schedule_name = N'{schedule}'")
    assert (shown["schedule_description"], shown["job_count"]) == ("Every day at 04:00:00", 1)
    msdb.call("sp_update_jobschedule", job_name=second, name=schedule, enabled=0)
    assert msdb.listed(second).schedules == ("Every day at 04:00:00 (disabled)",)
    msdb.call("sp_delete_jobschedule", job_name=second, name=schedule)
    assert msdb.rows("SELECT 1 FROM ssis_jobs.sysschedules WHERE name = @name", name=schedule) == []


def test_a_repeated_uid_shares_a_schedule_only_if_it_is_the_same(msdb):
    uid, names = str(uuid4()), [msdb.job(tsql("--")) for _ in range(3)]
    for name, time in zip(names, (23000, 23000, 50000), strict=True):
        msdb.call(
            "sp_add_jobschedule",
            job_name=name,
            name="N",
            schedule_uid=uid,
            **HALF_PAST_TWO | {"active_start_time": time},
        )

    first, second, third = (msdb.of_job(name, "schedule_id", "sysjobschedules") for name in names)

    assert first == second != third
    assert msdb.listed(names[0]).schedules == ("Every day at 02:30:00",)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("1, 0, 0, 0, 0, 0, 21000304, 99991231, 500", "Once on 2100-03-04 at 00:05:00"),
        ("4, 2, 8, 1", "Every 2 days, every hour"),
        (
            "4, 1, 4, 15, 0, 0, 20240101, 21001231, 80000, 180000",
            "Every day, every 15 minutes from 08:00:00 to 18:00:00, until 2100-12-31",
        ),
        ("8, 65, 1, 0, 0, 2", "Every 2 weeks on Saturday, Sunday at 00:00:00"),
        ("16, 31, 1, 0, 0, 1", "Every month on day 31 at 00:00:00"),
        ("32, 9, 1, 0, 16, 3", "Every 3 months on the last weekday at 00:00:00"),
        ("64", "When the agent starts"),
    ],
)
def test_a_schedule_in_words(msdb, columns, words):
    name = msdb.job(tsql("--"), enabled=0)

    msdb.connection.execute(f"EXEC ssis_jobs.sp_add_jobschedule NULL, N'{name}', N'S', 1, {columns}")

    assert msdb.listed(name).schedules == (words,)


def test_a_category_is_renamed_and_deleted_under_its_jobs(msdb):
    category = unique("Category")
    msdb.call("sp_add_category", name=category)
    name = msdb.job(category_name=category)

    msdb.call("sp_update_category", **{"class": "JOB"}, name=category, new_name=f"{category}!")
    found = described(msdb, f"sp_help_job @category_name = N'{category}!'")
    listed = described(msdb, f"sp_help_category @name = N'{category}!'")
    msdb.call("sp_delete_category", **{"class": "JOB"}, name=f"{category}!")

    assert ([job["name"] for job in found], len(listed)) == ([name], 1)
    assert msdb.listed(name).category == "[Uncategorized (Local)]"


def test_help_describes_a_job_and_its_run(msdb, agent):
    name = msdb.job(tsql("PRINT 1"), tsql("SELECT 1 / 0"), schedule=HALF_PAST_TWO, owner_login_name="CORP\\etl")
    msdb.run(name)

    [job] = described(msdb, f"sp_help_job @job_name = N'{name}', @job_aspect = 'JOB'")
    steps = described(msdb, f"sp_help_jobstep @job_name = N'{name}'")
    [activity] = described(msdb, f"sp_help_jobactivity @job_name = N'{name}'")
    failures = described(msdb, f"sp_help_jobhistory @job_name = N'{name}', @run_status = 0, @mode = 'FULL'")

    wanted = ("owner", "last_run_outcome", "current_execution_status", "has_step", "next_run_date", "next_run_time")
    assert [job[column] for column in wanted] == ["CORP\\etl", 0, 4, 2, 21000101, 23000]
    assert [step["last_run_outcome"] for step in steps] == [1, 0]
    assert (activity["last_executed_step_id"], activity["run_requested_source"]) == (2, "4")
    assert [(row["step_id"], row["sql_message_id"]) for row in failures] == [(0, 0), (2, 8134)]
    assert activity["job_history_id"] == failures[0]["instance_id"]
    assert [len(rows) for rows in msdb.call("sp_help_job", job_name=name)] == [1, 2, 1, 1]
    [(started,)] = msdb.of_job(name, "ssis_jobs.agent_datetime(last_run_date, last_run_time)", "sysjobservers")
    assert abs(started - activity["start_execution_date"]).total_seconds() <= 1.01

    msdb.call("sp_purge_jobhistory", job_name=name, oldest_date=datetime(2000, 1, 1))
    assert len(msdb.history(name)) == 3
    msdb.call("sp_purge_jobhistory", job_name=name)
    assert msdb.history(name) == []
