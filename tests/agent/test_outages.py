import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from ssisdb.catalog.connection import CatalogError, connect
from tests.support.site import CANCELED, ENDED_UNEXPECTEDLY, LEASE_SECONDS, PENDING, SUCCEEDED
from tests.support.waiting import eventually, is_gone

pytestmark = pytest.mark.slow


def outlast(seconds):
    """The length of the outage is what these tests are about."""
    time.sleep(seconds)


def test_a_killed_agent_takes_its_workers_and_its_restart_ends_the_run(site):
    agent = site.agent(1, lease_seconds=15)
    execution, child = site.start_gated()
    workers = agent.workers
    agent.kill()
    eventually(lambda: all(map(is_gone, [child, *workers])))
    site.open_gate()
    site.agent(1, lease_seconds=15)
    assert site.outcome(execution, 30) == ENDED_UNEXPECTEDLY
    assert site.ran == [execution]


def test_a_synchronous_caller_returns_though_no_agent_is_left(site):
    agent = site.agent(1)
    with ThreadPoolExecutor() as caller:
        call = caller.submit(site.start, "Gated", wait=True)
        eventually(lambda: site.ran)
        agent.kill()
        assert site.status(call.result(60)) == ENDED_UNEXPECTEDLY


def finish_unseen(site, seconds):
    site.open_gate()
    eventually(lambda: len(site.ran) == 2)
    outlast(seconds)


def assert_told_as_if_nothing_happened(site, execution):
    assert site.outcome(execution) == SUCCEEDED
    undisturbed = site.start("Gated", wait=True)
    assert site.events(execution) == site.events(undisturbed)


def test_a_minute_without_the_catalog_loses_nothing(site):
    proxy = site.proxy()
    site.agent(1, through=proxy), site.agent(1, through=proxy)
    execution, _ = site.start_gated()
    proxy.cut = True
    finish_unseen(site, 60)
    proxy.cut = False
    assert_told_as_if_nothing_happened(site, execution)


def test_a_restarted_catalog_loses_nothing(site):
    site.agent(1), site.agent(1)
    execution, _ = site.start_gated()
    site.restart_server(lambda: finish_unseen(site, LEASE_SECONDS * 2))
    assert_told_as_if_nothing_happened(site, execution)


def test_a_blocked_catalog_loses_nothing(site):
    site.agent(1), site.agent(1)
    execution, _ = site.start_gated()
    with connect(site.address) as blocker:
        blocker.execute("BEGIN TRAN; UPDATE internal.agent_sessions SET expired = expired")
        finish_unseen(site, 60)  # longer than an agent waits for one reply
        blocker.execute("ROLLBACK")
    assert_told_as_if_nothing_happened(site, execution)


@pytest.mark.parametrize("fault", ["paused", "cut off"])
def test_an_agent_back_from_past_its_lease_stops_and_cannot_overwrite(site, fault):
    proxy = site.proxy()
    agent = site.agent(1, through=proxy)
    execution, child = site.start_gated()
    site.agent(1)
    proxy.cut = fault == "cut off"
    agent.signal(signal.SIGSTOP if fault == "paused" else signal.SIGCONT)
    assert site.outcome(execution) == ENDED_UNEXPECTEDLY
    proxy.cut = False
    agent.signal(signal.SIGCONT)
    eventually(lambda: is_gone(child) and "execution ended" in agent.log)
    assert site.status(execution) == ENDED_UNEXPECTEDLY
    assert "canceled" in site.messages(execution)[-1]
    site.agents[1].kill()
    assert site.outcome(site.start("Quick")) == SUCCEEDED


@pytest.mark.parametrize(("procedure", "holding"), [("ssis_queue.claim", "Gated.dtsx"), ("ssis_queue.write_batch", "")])
def test_a_lost_reply_doubles_and_strands_nothing(site, procedure, holding):
    proxy = site.proxy()
    site.agent(1, through=proxy)
    site.open_gate()
    proxy.lose_reply_to(procedure, holding=holding)
    execution = site.start("Gated")
    assert_told_as_if_nothing_happened(site, execution)
    assert proxy.lost == 1
    assert site.ran.count(execution) == 2  # once before its gate, and once after


def test_a_package_past_the_memory_limit_takes_only_its_worker(site):
    site.agent(1, worker_memory_mb=400)
    execution = site.start("Hungry")
    assert site.outcome(execution) == ENDED_UNEXPECTEDLY
    assert "worker_memory_mb" in site.messages(execution)[-1]
    assert site.outcome(site.start("Quick")) == SUCCEEDED


def test_a_loop_that_outruns_the_catalog_can_be_stopped(site):
    site.agent(1)
    execution = site.start("Endless")
    eventually(lambda: site.value("SELECT COUNT(*) FROM catalog.operation_messages") > 3000)
    site.execute("EXEC catalog.stop_operation @id", id=execution)
    assert site.outcome(execution, 10) == CANCELED


def test_work_goes_only_to_enabled_and_chosen_workers(site):
    site.agent(1, "--name", "one"), site.agent(1, "--name", "two")
    ids = dict(site.execute("SELECT DisplayName, WorkerAgentId FROM catalog.worker_agents")[0])
    ran_on = "SELECT worker_agent_id FROM catalog.executions WHERE execution_id = @id"
    site.execute("EXEC catalog.disable_worker_agent @id", id=ids["one"])
    assert {site.value(ran_on, id=site.start("Quick", wait=True)) for _ in range(5)} == {ids["two"]}
    chosen = site.value(
        """DECLARE @id bigint;
        EXEC catalog.create_execution N'F', N'P', N'Quick.dtsx', @runinscaleout = 1, @useanyworker = 0,
            @execution_id = @id OUTPUT;
        EXEC catalog.enable_worker_agent @one; EXEC catalog.add_execution_worker @id, @one;
        EXEC catalog.disable_worker_agent @one; EXEC catalog.start_execution @id; SELECT @id""",
        one=ids["one"],
    )
    site.start("Quick", wait=True)
    assert site.status(chosen) == PENDING
    site.execute("EXEC catalog.enable_worker_agent @id", id=ids["one"])
    assert site.outcome(chosen) == SUCCEEDED
    assert site.value(ran_on, id=chosen) == ids["one"]


def test_chaos(site):
    chance = random.Random(2016)
    proxies = [site.proxy() for _ in range(3)]
    agents = [site.agent(1, through=proxy) for proxy in proxies]
    calm = threading.Event()

    def call():
        while not calm.wait(0.05):
            with suppress(CatalogError):
                site.start("Quick")

    def kill_worker(at):
        with suppress(psutil.Error, OSError, IndexError):
            os.kill(agents[at].workers[0], signal.SIGKILL)

    def kill_agent(at):
        agents[at].kill()
        agents[at] = site.agent(1, through=proxies[at])

    def pause(at):
        agents[at].signal(signal.SIGSTOP)
        outlast(chance.uniform(0.5, LEASE_SECONDS * 1.5))
        agents[at].signal(signal.SIGCONT)

    def cut(at):
        proxies[at].cut = True
        outlast(chance.uniform(0.5, LEASE_SECONDS * 1.5))
        proxies[at].cut = False

    def lose_replies(at):
        proxies[at].lose_reply_to("ssis_queue.claim", holding="Quick.dtsx")
        proxies[at].lose_reply_to("ssis_queue.write_batch")

    def restart(at):
        site.restart_server()

    faults = [kill_worker, kill_agent, pause, cut, lose_replies, restart] * 3
    chance.shuffle(faults)
    with ThreadPoolExecutor() as callers:
        calls = [callers.submit(call) for _ in range(3)]
        try:
            for fault in faults:
                before = len(site.ran)
                eventually(lambda before=before: len(site.ran) > before + 5)
                fault(chance.randrange(3))
        finally:
            calm.set()
        for one in calls:
            one.result()

    eventually(lambda: not site.value("SELECT COUNT(*) FROM catalog.executions WHERE status IN (2, 5, 8)"), 120)
    statuses = dict(site.execute("SELECT execution_id, status FROM catalog.executions WHERE status <> 1")[0])
    succeeded = {execution for execution, status in statuses.items() if status == SUCCEEDED}
    assert set(statuses.values()) <= {SUCCEEDED, ENDED_UNEXPECTEDLY}
    assert len(succeeded) > len(statuses) * 0.8
    assert set(Counter(site.ran).values()) == {1}
    assert sum(proxy.lost for proxy in proxies) > 0
    assert succeeded <= set(site.ran)
    counts = """SELECT DISTINCT COUNT(*) FROM catalog.operation_messages AS m
        JOIN catalog.executions AS e ON e.execution_id = m.operation_id WHERE e.status = 7 GROUP BY m.operation_id"""
    assert len(site.execute(counts)[0]) == 1
