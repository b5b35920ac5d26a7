import json
import os
import signal
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from ssisdb.catalog.connection import CatalogError
from tests.support.site import CANCELED, ENDED_UNEXPECTEDLY, FAILED, PENDING, RUNNING, SUCCEEDED, AgentProcess
from tests.support.waiting import eventually, is_gone


def test_work_waits_for_an_agent_and_runs_oldest_first(site):
    queued = [site.start("Quick") for _ in range(4)]
    with pytest.raises(CatalogError, match="ssisdb agent"):
        site.start("Quick", wait=True)
    site.execute("EXEC catalog.stop_operation @id", id=queued[1])
    assert [site.status(execution) for execution in queued] == [PENDING, CANCELED, PENDING, PENDING]
    site.agent()
    assert site.outcome(queued[-1]) == SUCCEEDED
    assert site.ran == [queued[0], *queued[2:]]


def test_concurrent_callers_and_two_agents_run_each_execution_once(site):
    site.agent(1), site.agent(1)
    with ThreadPoolExecutor(10) as callers:
        executions = list(callers.map(lambda _: site.start("Quick", wait=True), range(40)))
    assert sorted(site.ran) == sorted(executions)
    assert site.execute("SELECT DISTINCT status FROM catalog.executions")[0] == [(SUCCEEDED,)]


def test_one_warm_worker_carries_nothing_over_and_nested_starts_do_not_starve(site):
    site.agent(1)
    first, second = site.start("Fresh", wait=True), site.start("Fresh", wait=True)
    for execution in (first, second):
        (error,) = [message for message in site.messages(execution) if ":Error:" in message]
        assert "ends with a transaction open" in error
        assert site.status(execution) == FAILED
    assert site.process_id(first) == site.process_id(second)
    assert site.value("SELECT COUNT(*) FROM Work.dbo.t") == 0
    assert site.outcome(site.start("Parent")) == SUCCEEDED
    assert len(site.ran) == 1


def test_a_killed_worker_takes_its_children_and_only_its_own_run(site):
    site.agent(2)
    (victim, child), (other, _) = site.start_gated(), site.start_gated()
    os.kill(site.process_id(victim), signal.SIGKILL)
    assert site.outcome(victim) == ENDED_UNEXPECTEDLY
    assert "signal 9" in site.messages(victim)[-1]
    eventually(lambda: is_gone(child))
    assert site.status(site.start("Quick", wait=True)) == SUCCEEDED
    site.open_gate()
    assert site.outcome(other) == SUCCEEDED


def test_stop_operation_ends_a_query_a_program_and_a_data_flow(site):
    site.agent(1)
    query = site.start("Query")
    eventually(lambda: ("OnPreExecute", r"\Package\Query") in site.events(query))
    site.execute("EXEC catalog.stop_operation @id", id=query)
    assert site.outcome(query) == CANCELED
    site.execute("INSERT Work.dbo.t VALUES (5)")  # It would wait for a transaction that was left open.
    assert site.execute("SELECT i FROM Work.dbo.t")[0] == [(5,)]
    gated, child = site.start_gated()
    site.execute("EXEC catalog.stop_operation @id", id=gated)
    assert site.outcome(gated) == CANCELED
    assert is_gone(child)
    flow, written = site.start("Flow"), site.folder / "rows.csv"
    eventually(lambda: written.exists() and written.stat().st_size)
    site.execute("EXEC catalog.stop_operation @id", id=flow)
    assert site.outcome(flow) == CANCELED
    assert site.process_id(flow) == site.process_id(site.start("Quick", wait=True)), "the worker had to be killed"


def test_a_worker_that_does_not_answer_a_stop_is_killed(site):
    site.agent(1)
    execution, child = site.start_gated()
    os.kill(site.process_id(execution), signal.SIGSTOP)
    site.execute("EXEC catalog.stop_operation @id", id=execution)
    assert site.outcome(execution) == CANCELED
    eventually(lambda: is_gone(child))


def test_sigterm_finishes_what_runs_and_claims_no_more(site):
    agent = site.agent(2)
    running, _ = site.start_gated()
    agent.signal(signal.SIGTERM)
    eventually(lambda: '"stopping"' in agent.log)
    later = site.start("Quick")
    assert site.status(running) == RUNNING
    site.open_gate()
    assert agent.process.wait(60) == 0
    assert (site.status(running), site.status(later)) == (SUCCEEDED, PENDING)


def test_what_outlasts_the_grace_period_is_canceled(site):
    agent = site.agent(1, grace_seconds=0.2)
    execution, child = site.start_gated()
    agent.signal(signal.SIGTERM)
    assert agent.process.wait(60) == 0
    assert site.status(execution) == CANCELED
    assert "grace period" in site.messages(execution)[-1]
    assert is_gone(child)


def test_a_newer_schema_is_refused(site):
    site.execute("INSERT internal.schema_migrations VALUES (N'999_future.sql', SYSDATETIMEOFFSET())")
    agent = AgentProcess(site, site.address, 1)
    assert agent.process.wait(60) == 1
    assert "newer than this agent" in agent.log


def test_health_metrics_and_logs(site):
    agent = site.agent(1, "--metrics-port", "0")

    def get(path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(f"http://127.0.0.1:{agent.greeting.split()[-1]}{path}").read().decode()

    execution = site.start("Quick", wait=True)
    eventually(lambda: 'ssisdb_executions_total{status="succeeded"} 1.0' in get("/metrics"))
    site.start_gated(), site.start("Quick")
    eventually(lambda: "ssisdb_queue_depth 1.0" in get("/metrics"))
    assert "ssisdb_running 1.0" in get("/metrics")
    assert get("/health") == "OK\n"
    ended = next(line for line in map(json.loads, agent.log.splitlines()) if line["event"] == "execution ended")
    assert (ended["operation"], ended["status"], ended["target"]) == (execution, "succeeded", "F/P/Quick.dtsx")
    assert site.server.password not in agent.log
