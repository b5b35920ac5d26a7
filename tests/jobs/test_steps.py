"""Jobs on a real agent."""

import pickle
import re

import pytest

from ssisdb.jobs.tsql_step import KEPT_CHARACTERS
from tests.support.catalog import refused
from tests.support.jobs import EVERY_SECOND, GO_TO, NEXT, QUIT_WITH_SUCCESS, Msdb, ssis, tsql
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("agent")

FAIL = "RAISERROR ('no', 16, 1)"
IS_RUNNING = """
SELECT COUNT(*) FROM ssis_jobs.sysjobactivity AS a JOIN ssis_jobs.sysjobs AS j ON j.job_id = a.job_id
WHERE j.name = @name AND a.session_id = (SELECT MAX(session_id) FROM ssis_jobs.syssessions)
    AND a.start_execution_date IS NOT NULL AND a.stop_execution_date IS NULL"""


@pytest.fixture
def gate(table):
    """A step that notes its start in the table, and runs until the table holds `open`."""
    wait = f"WHILE NOT EXISTS (SELECT 1 FROM {table} WHERE note = 'open') EXEC internal.pause 50"
    return tsql(f"INSERT {table} VALUES ('begun')\nGO\n{wait}")


def notes(catalog, table):
    return sorted(catalog.column(f"SELECT note FROM {table}"))


def test_actions_choose_the_next_step_and_the_jobs_outcome(msdb):
    name = msdb.job(
        tsql(FAIL, on_fail_action=NEXT),
        tsql("--", on_success_action=GO_TO, on_success_step_id=4),
        tsql("--"),
        tsql(FAIL, on_fail_action=QUIT_WITH_SUCCESS),
    )

    assert msdb.run(name) == ["s1 failed", "s2 succeeded", "s4 failed", "job succeeded"]
    assert msdb.run(name, "s3")[4:] == ["s3 succeeded", "s4 failed", "job succeeded"]


def test_the_history_can_be_pickled(msdb):
    rows = msdb.client.run(msdb.job(tsql("SELECT 1")))

    assert pickle.loads(pickle.dumps(rows)) == rows != []


def test_an_action_that_leads_nowhere_fails_the_job(msdb):
    name = msdb.job(tsql("--", on_success_action=NEXT))

    assert msdb.run(name) == ["s1 succeeded", "job failed"]
    assert "step 2, which does not exist" in msdb.history(name)[-1].message


def test_a_step_is_retried_until_it_succeeds_or_has_no_attempt_left(msdb, catalog, table):
    third_time = f"INSERT {table} VALUES ('x'); IF (SELECT COUNT(*) FROM {table}) < 3 {FAIL}"
    name = msdb.job(tsql(third_time, retry_attempts=5), tsql(FAIL, retry_attempts=1))

    assert msdb.run(name) == ["s1 retry", "s1 retry", "s1 succeeded", "s2 retry", "s2 failed", "job failed"]
    assert [row.retries for row in msdb.history(name)] == [0, 1, 2, 0, 1, 0]


def test_a_retry_waits_its_minutes_and_a_stop_ends_the_wait(msdb):
    name, later = msdb.job(tsql(FAIL, retry_attempts=1, retry_interval=5)), msdb.job(tsql("--"))
    msdb.client.start(name)
    eventually(lambda: msdb.story(name))
    msdb.run(later)

    assert len(msdb.call("sp_help_job", job_name=name, execution_status=3)[0]) == 1
    msdb.client.stop(name)
    assert msdb.story(name) == ["s1 retry", "job canceled"]


def test_an_error_ends_the_step_at_its_batch_and_comes_before_the_output(msdb, catalog, table):
    command = f"PRINT 'hello'\nGO 2\nSELECT 1 / 0\nGO\nINSERT {table} VALUES ('after')"
    name = msdb.job(tsql(command))

    assert msdb.run(name) == ["s1 failed", "job failed"]
    [(message, number, severity), _] = msdb.of_job(
        name, "message, sql_message_id, sql_severity", "sysjobhistory", "ORDER BY instance_id"
    )
    assert re.fullmatch(r"The step failed\. .*zero.* \(Error 8134\)\nhello\nhello", message)
    assert (number, severity, notes(catalog, table)) == (8134, 16, [])


def test_a_transaction_left_open_fails_the_step(msdb, catalog, table):
    name = msdb.job(tsql(f"BEGIN TRANSACTION; INSERT {table} VALUES ('lost')"))

    assert msdb.run(name) == ["s1 failed", "job failed"]
    assert ("left a transaction open" in msdb.history(name)[0].message, notes(catalog, table)) == (True, [])


def test_a_step_has_its_database_its_tokens_and_agents_quoting(msdb, catalog, table):
    values = """(DB_NAME()), ("text"), ('$(ESCAPE_SQUOTE(STEPNAME))')"""
    own_id = "CAST($(ESCAPE_NONE(JOBID)) AS uniqueidentifier)"
    by_id = f"INSERT {table} SELECT name FROM ssis_jobs.sysjobs WHERE job_id = {own_id}"
    name = msdb.job(
        tsql(f"INSERT {table} VALUES {values}", step_name="O'Hare"), tsql(by_id), tsql("PRINT '$(ESCAPE_NONE(A-MSG))'")
    )

    assert msdb.run(name) == ["O'Hare succeeded", "s2 succeeded", "s3 failed", "job failed"]
    assert notes(catalog, table) == sorted([catalog.database, "text", "O'Hare", name])
    assert "The token $(ESCAPE_NONE(A-MSG)) is not supported" in msdb.history(name)[2].message


def test_a_step_that_names_no_database_runs_in_master_whatever_the_mapping_names(msdb):
    assert msdb.client.run(msdb.job(tsql("PRINT DB_NAME()", database_name=None)))[0].message.endswith("\nmaster")


def test_a_step_runs_as_its_database_user(msdb, catalog):
    catalog.host.skip_on_babelfish("has no EXECUTE AS USER")
    user = catalog.user()
    name = msdb.job(tsql("PRINT USER_NAME()", database_user_name=user.name))

    assert msdb.client.run(name)[0].message == f"The step succeeded.\n{user.name}"


def test_output_goes_whole_to_its_file_and_in_part_to_the_history(msdb, agent):
    flood = "DECLARE @n int = 0 WHILE @n < 20 BEGIN PRINT REPLICATE('x', 4000) SET @n += 1 END"
    file = r"C:\Work\$(ESCAPE_NONE(JOBNAME)).log"
    name = msdb.job(
        tsql("SELECT 7 AS seven, NULL AS nothing", output_file_name=file, flags=8),
        tsql(flood, output_file_name=file, flags=2),
        tsql("--", output_file_name=r"D:\unmapped.log"),
    )

    first, second, third, _ = msdb.client.run(name)

    written = (agent.home / f"{name}.log").read_text()
    assert written.startswith("seven\tnothing\n7\tNULL\nThe step succeeded.\n") and written.count("x") == 80_000
    assert first.message.endswith("7\tNULL") and second.message.endswith("left out.)")
    assert len(second.message) < KEPT_CHARACTERS + 100
    assert "--map-path" in third.message
    logs = f"ssis_jobs.sysjobstepslogs WHERE log_id IN ({first.instance_id}, {second.instance_id})"
    assert msdb.rows(f"SELECT [log] FROM {logs}") == [(first.message,)]


def test_a_running_job_shows_as_in_msdb_refuses_a_second_start_and_stops(msdb, catalog, table, gate):
    name = msdb.job(gate | {"on_fail_action": NEXT, "retry_attempts": 3}, tsql("--"))
    msdb.client.start(name)
    assert msdb.rows(IS_RUNNING, name=name) == [(1,)]
    eventually(lambda: notes(catalog, table))

    with refused(match="22022.*already running"):
        msdb.client.start(name)
    with refused(match="Stop it first"):
        msdb.call("sp_delete_jobstep", job_name=name, step_id=1)
    msdb.client.stop(name)

    assert msdb.ended(name) == ["s1 canceled", "job canceled"]
    assert msdb.rows(IS_RUNNING, name=name) == [(0,)]


def test_a_start_that_is_rolled_back_never_runs(msdb, catalog, table):
    name, later = msdb.job(tsql(f"INSERT {table} VALUES ('ran')")), msdb.job(tsql("--"))

    msdb.connection.execute(f"BEGIN TRANSACTION; EXEC ssis_jobs.sp_start_job N'{name}'; ROLLBACK TRANSACTION")
    msdb.run(later)

    assert (msdb.story(name), notes(catalog, table)) == ([], [])


def test_an_occurrence_that_finds_the_job_running_is_recorded(msdb, catalog, table, gate):
    name = msdb.job(gate, schedule=EVERY_SECOND)
    eventually(lambda: "job skipped" in msdb.story(name) and notes(catalog, table))
    msdb.call("sp_update_job", job_name=name, enabled=0)
    assert notes(catalog, table) == ["begun"]

    catalog.execute(f"INSERT {table} VALUES ('open')")

    assert msdb.ended(name)[-2:] == ["s1 succeeded", "job succeeded"]
    assert "was invoked by Schedule" in msdb.history(name)[-1].message
    assert ("(Skipped)", 3) in msdb.of_job(name, "step_name, run_status", "sysjobhistory")


def test_a_job_deletes_itself_at_its_delete_level(msdb):
    kept, gone = msdb.job(tsql(FAIL), delete_level=1), msdb.job(tsql("--"), delete_level=1)

    msdb.client.start(gone)

    assert msdb.run(kept) == ["s1 failed", "job failed"]
    eventually(lambda: not msdb.of_job(gone, "1", "sysjobs"))


def test_a_package_gets_the_steps_values_and_environment(msdb, catalog, etl, reference_id, given):
    values = rf"""/ENVREFERENCE {reference_id} /Par "\"Days(Int32)\"";3 /Par "\"$Project::Region\"";"\"a b; c\"" """
    more = (
        r"""/Par $ServerOption::LOGGING_LEVEL(Int16);2 /SET \package.variables[Entity].Value;11 /CALLERINFO SQLAGENT"""
    )
    name = msdb.job(ssis(f"{etl.folder}/Bound/Load.dtsx", values + more), owner_login_name="CORP\\etl")

    step, job = msdb.client.run(name)

    assert job.outcome.label == "succeeded", step.message
    expected = {"Days": 3, "Region": "a b; c", "Target": "prod", "LOGGING_LEVEL": 2, "CALLER_INFO": "SQLAGENT"}
    assert given(step.execution_id).items() >= (expected | {r"\package.variables[Entity].Value": "11"}).items()
    assert catalog.client.execution(step.execution_id).caller_name == "CORP\\etl"


def test_a_failed_package_fails_its_step_with_its_execution_and_errors(msdb, catalog, etl):
    name = msdb.job(ssis(f"{etl.path}/Load.dtsx", "/Par Days;0", retry_attempts=1))

    assert msdb.run(name) == ["s1 retry", "s1 failed", "job failed"]
    first, second, _ = msdb.history(name)
    assert first.execution_id < second.execution_id
    assert f"Execution ID: {second.execution_id}, Execution Status:4" in second.message
    assert catalog.client.errors(second.execution_id)[0] in second.message


def test_a_step_that_cannot_start_its_package_says_why(msdb, etl):
    load = f"{etl.path}/Load.dtsx"
    name = msdb.job(
        ssis(f"{etl.path}/None.dtsx", on_fail_action=NEXT),
        ssis(load, "/Par Dais;1", on_fail_action=NEXT),
        ssis(load, "/Dump 1"),
    )

    missing, misspelt, unsupported, _ = (row.message for row in msdb.client.run(name))

    assert ("None.dtsx" in missing, "Dais" in misspelt, "/Dump is not supported" in unsupported) == (True, True, True)


def test_a_step_that_says_not_to_wait_does_not(msdb, catalog, etl):
    name = msdb.job(ssis(f"{etl.path}/Endless.dtsx", "/Par $ServerOption::SYNCHRONIZED(Boolean);False"))

    step, job = msdb.client.run(name)

    assert (job.outcome.label, catalog.client.execution(step.execution_id).status.ended) == ("succeeded", False)
    catalog.client.stop(step.execution_id)


def test_others_start_and_stop_only_the_jobs_that_they_are_granted(msdb, catalog, etl):
    catalog.host.skip_on_babelfish("has no EXECUTE AS, and no roles in sys.user_token")
    name, other = (
        msdb.job(ssis(f"{etl.path}/Endless.dtsx", "/Rem hunter2"), schedule={"freq_type": 64}),
        msdb.job(tsql("--")),
    )
    user, role = catalog.user(), f"starters_{name}"
    catalog.execute(f"CREATE ROLE {role}; ALTER ROLE {role} ADD MEMBER {user.name}; GRANT EXECUTE TO {user.name}")
    with Msdb(user.connection_string) as theirs:
        assert (theirs.client.list(), theirs.rows("SELECT * FROM ssis_jobs.sysschedules")) == ([], [])
        with refused(match="does not exist, or you may not see it"):
            theirs.client.start(name)

        msdb.call("grant_job", job_name=name, principal_name=role)
        for procedure, arguments in [
            ("sp_add_job", {"job_name": "Mine"}),
            ("sp_add_schedule", {"schedule_name": "Mine", "freq_type": 64}),
            ("sp_update_jobstep", {"job_name": name, "step_id": 1, "command": "/ISSERVER x"}),
            ("sp_start_job", {"job_name": name, "step_name": "s1"}),
            ("sp_purge_jobhistory", {}),
            ("grant_job", {"job_name": other, "principal_name": user.name}),
        ]:
            with refused(match="Only members of ssis_admin"):
                theirs.call(procedure, **arguments)
        with refused(match="ssis_agent"):
            theirs.connection.execute("DECLARE @s uniqueidentifier = NEWID(); EXEC ssis_queue.poll_jobs @s, 1")
        theirs.client.start(name)
        query = "SELECT execution_id FROM internal.executions WHERE job_id = @id"
        [execution_id] = eventually(lambda: catalog.column(query, id=msdb.listed(name).job_id))
        theirs.client.stop(name)

        assert theirs.ended(name) == ["s1 canceled", "job canceled"]
        assert [job.name for job in theirs.client.list()] == [name]
        assert theirs.rows("SELECT command FROM ssis_jobs.sysjobsteps") == [(None,)]
        assert user.client.executions() == []
        stopped = "SELECT status, stopped_by_name FROM catalog.executions WHERE execution_id = @id"
        assert catalog.rows(stopped, id=execution_id) == [(3, user.name)]
        assert msdb.of_job(name, "principal_name", "job_grants") == [(role,)]
        msdb.call("revoke_job", job_name=name, principal_name=role)
        assert theirs.client.list() == []


def test_a_log_reader_sees_jobs_and_cannot_start_them(msdb, catalog):
    name = msdb.job(tsql("--"))
    with Msdb(catalog.user("ssis_logreader").connection_string) as theirs, refused(match="grant_job"):
        theirs.client.start(theirs.listed(name).name)


def test_a_job_keeps_its_last_thousand_rows(msdb, catalog):
    name = msdb.job(tsql("--"))
    fill = """INSERT internal.job_history (
        job_id, step_id, step_name, outcome, start_time, seconds, retries, sql_message_id, sql_severity, message
    )
    SELECT @id, 0, N'old', @outcome, SYSDATETIMEOFFSET(), 0, 0, 0, 0, N''
    FROM STRING_SPLIT(REPLICATE(N',', 1199), N',')"""
    for outcome in (0, 6):
        catalog.execute(fill, id=msdb.listed(name).job_id, outcome=outcome)

    story = msdb.run(name)

    assert (story.count("job failed"), story.count("job skipped"), story[-1]) == (998, 1200, "job succeeded")
