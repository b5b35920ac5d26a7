"""Jobs among several agents, and agents that die, as real processes."""

import re
import signal
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from ssisdb.catalog.connection import CatalogError
from tests.support.jobs import EVERY_SECOND, NEXT, Msdb, ssis, tsql
from tests.support.site import ENDED_UNEXPECTEDLY
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

NOTE = "INSERT Work.dbo.t VALUES (1)"
GATED = f"{NOTE}\nGO\nWHILE NOT EXISTS (SELECT 1 FROM Work.dbo.t WHERE i = 0) WAITFOR DELAY '00:00:00.05'"
OPEN = "INSERT Work.dbo.t VALUES (0)"


@pytest.fixture
def msdb(site):
    with Msdb(site.address) as own:
        yield own


@pytest.fixture
def agent(site):
    mapping = f"localhost={site.server.connection_string('')}"
    return lambda *arguments, **options: site.agent(1, "--map-server", mapping, *arguments, **options)


def notes(site):
    return site.value("SELECT COUNT(*) FROM Work.dbo.t WHERE i = 1")


def once_at(moment):
    return {"active_start_date": int(f"{moment:%Y%m%d}"), "active_start_time": int(f"{moment:%H%M%S}")}


def test_three_agents_and_restarts_account_for_each_occurrence_once(site, msdb, agent):
    agents = [agent() for _ in range(3)]
    name = msdb.job(tsql(NOTE), schedule=EVERY_SECOND)
    [(created,)] = msdb.of_job(name, "changed_time", "job_plans")
    eventually(lambda: notes(site) >= 3)
    for each in agents:
        each.signal(signal.SIGTERM)
    assert [each.process.wait() for each in agents] == [0, 0, 0]
    [(last,)] = msdb.of_job(name, "handled_until", "job_plans")
    eventually(lambda: site.value("SELECT DATEDIFF(second, @last, SYSDATETIME())", last=last) > 2)
    agents, before = [agent(), agent()], notes(site)
    eventually(lambda: notes(site) >= before + 3)
    msdb.call("sp_update_job", job_name=name, enabled=0)
    msdb.ended(name)

    [(last,)] = msdb.of_job(name, "handled_until", "job_plans")
    occurrences = int(last.replace(tzinfo=created.tzinfo).timestamp()) - int(created.timestamp())
    outcomes = Counter()
    for row in msdb.history(name):
        if row.step_id == 0 and "was changed" not in row.message:
            outcomes[row.outcome.label] += int((re.search(r"(\d+) times", row.message) or [0, 1])[1])
    assert outcomes.keys() <= {"succeeded", "skipped", "missed"} and outcomes["missed"] >= 2
    assert (outcomes.total(), outcomes["succeeded"]) == (occurrences, notes(site))


def test_schedules_follow_the_timezone_setting_whichever_agent_fires_them(site, msdb, agent):
    first = agent(timezone="Pacific/Kiritimati")
    agent()
    first.kill()
    due = datetime.now(ZoneInfo("Pacific/Kiritimati")).replace(microsecond=0) + timedelta(seconds=5)

    name = msdb.job(tsql(NOTE), schedule=once_at(due))

    assert msdb.listed(name).next_run == due
    msdb.call("sp_add_schedule", schedule_name="Today", freq_type=64)
    assert msdb.call("sp_help_schedule", schedule_name="Today")[0][0][10] == once_at(due)["active_start_date"]
    assert eventually(lambda: msdb.story(name)[1:]) == ["job succeeded"]
    assert (msdb.history(name)[0].started >= due, msdb.listed(name).next_run) == (True, None)


def test_a_clock_that_goes_forward_and_back_fires_what_it_jumped_over_once(site, msdb, agent):
    """The newest agent's zone is the catalog's, so starting agents moves the clock as daylight saving does."""
    due = datetime.now(UTC).replace(microsecond=0) + timedelta(minutes=30)
    name = msdb.job(tsql(NOTE), schedule=once_at(due) | {"freq_type": 4, "freq_interval": 1})

    for zone in ("UTC", "Etc/GMT-1", "UTC"):
        agent(timezone=zone)
        eventually(lambda zone=zone: msdb.of_job(name, "planned_zone", "job_plans") == [(zone,)])

    assert msdb.ended(name) == ["s1 succeeded", "job succeeded"]
    [planned] = msdb.of_job(name, "next_scheduled_run_date", "sysjobactivity")
    assert planned[0].replace(tzinfo=UTC) == due + timedelta(days=1)


def test_a_start_schedule_fires_for_the_first_agent_and_for_its_restart(site, msdb, agent):
    name = msdb.job(tsql(NOTE), schedule={"freq_type": 64})
    agents = [agent(), agent()]
    eventually(
        lambda: notes(site) and not site.value("SELECT COUNT(*) FROM internal.job_sessions WHERE may_be_first = 1")
    )
    assert msdb.ended(name) == ["s1 succeeded", "job succeeded"]

    for each in agents:
        each.kill()
    agent()

    eventually(lambda: notes(site) == 2)


def test_a_killed_agents_t_sql_step_fails_the_job_and_is_not_run_again(site, msdb, agent):
    first = agent()
    name = msdb.job(tsql(GATED, retry_attempts=3, on_fail_action=NEXT), tsql(NOTE))
    msdb.client.start(name)
    eventually(lambda: notes(site))

    first.kill()
    agent()

    assert (msdb.ended(name), notes(site)) == (["s1 failed", "job failed"], 1)
    assert "outcome is unknown" in msdb.history(name)[0].message


def test_a_killed_agents_package_fails_the_job_and_is_not_run_again(site, msdb, agent):
    first = agent()
    name = msdb.job(ssis("F/P/Gated.dtsx", retry_attempts=3))
    msdb.client.start(name)
    [execution] = eventually(lambda: site.ran)

    first.kill()
    agent()

    assert (msdb.ended(name), site.ran) == (["s1 failed", "job failed"], [execution])
    assert f"Execution ID: {execution}, Execution Status:{ENDED_UNEXPECTEDLY}" in msdb.history(name)[0].message


def test_an_agent_back_from_past_its_lease_has_not_been_overlapped_and_cannot_overwrite(site, msdb, agent):
    paused = agent()
    name = msdb.job(tsql(GATED))
    msdb.client.start(name)
    eventually(lambda: notes(site))
    agent()
    paused.signal(signal.SIGSTOP)
    msdb.ended(name)

    assert "still has its session open" in msdb.client.run(name)[0].message
    paused.signal(signal.SIGCONT)

    eventually(lambda: "reported later: The step was stopped" in msdb.history(name)[0].message)
    assert (msdb.story(name), notes(site)) == (["s1 failed", "job failed"] * 2, 1)


@pytest.mark.parametrize("first", [tsql(GATED), ssis("F/P/Gated.dtsx")], ids=["tsql", "ssis"])
def test_a_stopping_agent_finishes_its_step_and_the_next_agent_the_job(site, msdb, agent, first):
    leaving = agent()
    name = msdb.job(first, tsql("--"))
    msdb.client.start(name)
    eventually(lambda: notes(site) or site.ran)
    leaving.signal(signal.SIGTERM)
    eventually(lambda: '"stopping"' in leaving.log)
    site.execute(OPEN), site.open_gate()

    assert leaving.process.wait() == 0
    assert "s2 succeeded" not in msdb.story(name)
    agent()
    assert msdb.ended(name) == ["s1 succeeded", "s2 succeeded", "job succeeded"]


def test_a_step_that_outlasts_the_grace_period_is_canceled(site, msdb, agent):
    leaving = agent(grace_seconds=0.2)
    name = msdb.job(tsql(GATED))
    msdb.client.start(name)
    eventually(lambda: notes(site))

    leaving.signal(signal.SIGTERM)

    assert (leaving.process.wait(), msdb.story(name)) == (0, ["s1 canceled", "job canceled"])


def test_lost_replies_double_and_strand_nothing(site, msdb, agent):
    proxy = site.proxy()
    agent(through=proxy)
    for procedure in ("advance_schedule", "advance_schedule", "read_job_step", "start_job_execution", "end_job_turn"):
        proxy.lose_reply_to(procedure)

    name = msdb.job(tsql(NOTE), ssis("F/P/Quick.dtsx"), schedule=once_at(datetime.now() + timedelta(seconds=5)))

    eventually(lambda: msdb.story(name)[2:])
    assert (msdb.story(name), notes(site), len(site.ran)) == (["s1 succeeded", "s2 succeeded", "job succeeded"], 1, 1)
    assert proxy.lost == 5


def test_a_restarted_catalog_loses_no_job(site, msdb, agent):
    agent()
    name = msdb.job(ssis("F/P/Gated.dtsx"), tsql(NOTE))
    msdb.client.start(name)
    eventually(lambda: site.ran)
    msdb.close()

    site.restart_server(site.open_gate)

    assert msdb.ended(name) == ["s1 succeeded", "s2 succeeded", "job succeeded"]


def test_without_an_agent_a_job_waits_and_whoever_waits_for_it_is_told(site, msdb, agent):
    name = msdb.job(tsql(NOTE))

    with pytest.raises(CatalogError, match="ssisdb agent"):
        msdb.client.run(name)
    assert msdb.listed(name).state == "queued"

    agent()
    assert msdb.ended(name) == ["s1 succeeded", "job succeeded"]


def test_an_agent_with_the_least_rights_runs_packages_and_lends_t_sql_no_login(site, msdb):
    site.execute(
        "CREATE LOGIN least WITH PASSWORD = 'Least-Passw0rd'; CREATE USER least; ALTER ROLE ssis_agent ADD MEMBER least"
    )
    site.address = site.server.connection_string("SSISDB", "least", "Least-Passw0rd")
    site.agent()
    name = msdb.job(ssis("F/P/Quick.dtsx"), tsql(NOTE))

    assert msdb.run(name) == ["s1 succeeded", "s2 failed", "job failed"]
    assert "--map-server 'localhost=" in msdb.history(name)[1].message
