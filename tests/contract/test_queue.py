"""The agent's side of the catalog, in a catalog where these tests are the only agents."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from ssisdb.catalog.codes import Status
from ssisdb.catalog.deployment import describe
from ssisdb.catalog.levels import logging_of
from ssisdb.catalog.queue import Queue
from ssisdb.catalog.reports import CatalogSink
from ssisdb.catalog.work import Batch
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.errors import SsisError
from ssisdb.runtime.events import Counters, Event, EventName, Finished, Phase, Result, RowsSent, Source
from tests.support.catalog import Caller, InstalledCatalog, refused
from tests.support.packages import package, parameter
from tests.support.waiting import eventually

SOURCE = Source("Flow", "{1}", "Pipeline", "Load.dtsx", r"\Package\Flow", r"\Load\Flow")
LONG_LEASE = 600  # These agents send no heartbeats.
NO_AGENT = "Start one with `ssisdb agent`"


@pytest.fixture(scope="module")
def lone(host):
    with InstalledCatalog(host) as installed:
        installed.agent_login = installed.user("ssis_agent")
        yield installed


def deployed(lone, **options):
    queue = Queue(lone.agent_login.connection_string, lease_seconds=LONG_LEASE)
    queue.register(1)
    with ThreadPoolExecutor(1) as pool:
        text = package(parameter("Days", 1), parameter("Token", "", sensitive=True))
        project = pool.submit(lone.deploy, text, **options)
        assert queue.wait(20, slots=0)
        [work] = queue.claim(0)
        described = describe(work)
        queue.finish_deployment(work.id, described)
        queue.finish_deployment(work.id, described)  # as after a lost reply
    queue.leave()
    queue.close()
    return project.result()


@pytest.fixture(scope="module")
def project(lone):
    return deployed(lone)


@pytest.fixture
def join(lone, project):
    """Registers agents, which have no free worker as far as a caller knows, so that a start does not wait for them."""
    queues = []

    def join(name=None):
        queues.append(queue := Queue(lone.agent_login.connection_string, lease_seconds=LONG_LEASE))
        queue.id = queue.register(0, name).worker_agent_id
        return queue

    yield join
    for queue in queues:
        queue.leave()
        queue.close()
    for operation_id in lone.column("SELECT operation_id FROM catalog.operations WHERE status = 5"):
        lone.call("stop_operation", operation_id=operation_id)


def batch(*reports, secrets=(), level=3):
    sink = CatalogSink(logging_of(level), timedelta(hours=2), secrets)
    for report in reports:
        sink.write(Event(EventName.WARNING, SOURCE, datetime.now(UTC), report) if isinstance(report, str) else report)
    return sink.take()


def shorten_lease(lone, agent):
    lone.execute("UPDATE internal.agent_sessions SET lease_ms = 300 WHERE session_id = @id", id=agent.session_id)


def ids(claimed):
    return [work.id for work in claimed]


def test_a_value_that_was_cut_inside_a_character_does_not_block_the_queue(lone, project, join):
    lone.host.skip_on_babelfish("cannot hold half of a character")
    agent, execution_id = join(), lone.create(project)
    override = "EXEC catalog.set_execution_property_override_value @id, N'\\Package.Properties[Description]', @cut, 0"
    lone.execute(f"DECLARE @cut nvarchar(2) = N'a😀'; {override}", id=execution_id)
    lone.start(execution_id)

    [work] = agent.claim(1)

    assert work.overrides[0].value == "a\ufffd"


def test_work_is_claimed_in_the_order_of_its_start_with_its_values(lone, project, join):
    agent, later, first = join(), lone.create(project), lone.create(project)
    lone.set(first, 30, "Days", True)
    secret = "pässword-" + "x" * 3991  # more than one call of ENCRYPTBYKEY takes
    lone.set(first, 30, "Token", secret)
    assert not agent.wait(0.05)
    lone.start(first), lone.start(later)

    assert agent.wait(10) and lone.status(first) == 5
    [work] = agent.claim(1)
    assert (work.id, lone.status(first), lone.status(later)) == (first, 2, 5)
    assert [(value.name, value.value, value.untrusted) for value in work.values] == [
        ("Days", 1, False),
        ("Token", secret, False),
    ]
    assert agent.project(work.version).startswith(b"PK")


def test_the_agent_learns_what_a_caller_without_modify_replaced(lone, project, join):
    user = lone.user()
    lone.grant(user.principal_id, 1, project.folder_id, 1, 101, 103)
    lone.client.set_parameter(f"{project.path}/Load.dtsx", "Token", "stored")
    execution_id = user.create(project)
    lone.call(
        "clear_object_parameter_value", **project.names, object_type=30, object_name="Load.dtsx", parameter_name="Token"
    )
    for value in "first", "second":
        user.set(execution_id, 30, "Token", value)
    user.start(execution_id)

    [work] = join().claim(1)
    assert [(value.value, value.untrusted, value.replaced) for value in work.values] == [("second", True, "stored")]


def test_agents_that_claim_at_once_never_share_an_execution(lone, project, join):
    started = [lone.start(lone.create(project)) for _ in range(24)]

    def drain(agent):
        taken = []
        while agent.wait(0):
            taken += ids(agent.claim(2))
        return taken

    with ThreadPoolExecutor(4) as pool:
        assert sorted(sum(pool.map(drain, [join() for _ in range(4)]), [])) == started


def test_a_claim_whose_reply_was_lost_returns_the_same_work(lone, project, join):
    agent, first, second = join(), lone.start(lone.create(project)), lone.start(lone.create(project))
    lone.agent_login.connection.call("ssis_queue.claim", session_id=agent.session_id, claim_number=1, slots=1)

    assert (ids(agent.claim(1)), ids(agent.claim(1))) == ([first], [second])


def test_a_repeated_write_stores_nothing_and_another_agents_write_nothing_at_all(lone, project, join):
    agent, other, execution_id = join(), join(), lone.start(lone.create(project))
    agent.claim(1)
    assert not other.write(execution_id, 1, batch("forged"), Status.SUCCEEDED)
    with refused(50000, "does not hold"):
        lone.agent_login.connection.call(
            "ssis_queue.read_secrets", session_id=other.session_id, operation_id=execution_id
        )

    odd = 'quote " back\\slash \n\t 😀 100% \0 \ud800'
    for _ in range(2):
        assert agent.write(execution_id, 1, batch("one", odd))
    for _ in range(2):
        assert agent.write(execution_id, 2, batch("three"), Status.FAILED, reason="why")

    stored = 'Flow:Warning: quote " back\\slash \n\t 😀 100% \ufffd \ufffd'
    assert lone.messages(execution_id) == ["Flow:Warning: one", stored, "Flow:Warning: three", "why"]
    assert lone.client.messages(execution_id)[0].message_time.utcoffset() == timedelta(hours=2)
    assert lone.status(execution_id) == 4


def test_phases_rows_and_counters_of_a_data_flow_reach_their_views(lone, project, join):
    agent, execution_id = join(), lone.start(lone.create(project))
    start = datetime(2024, 5, 1, 12, tzinfo=UTC)
    end = start + timedelta(seconds=2)
    agent.claim(1)
    reports = (
        Phase(SOURCE, "Source", "PrimeOutput", start, end),
        RowsSent(SOURCE, "Paths[Source.Output]", "Output", "Source", "Target", 70, end),
        Counters(SOURCE, {"Rows read": 70}),
        Counters(SOURCE, {"Rows read": 30}),
    )
    agent.write(execution_id, 1, batch(*reports))

    def rows(columns, view):
        return lone.rows(f"SELECT {columns} FROM catalog.{view} WHERE execution_id = @id", id=execution_id)

    assert rows("subcomponent_name, phase, start_time, end_time", "execution_component_phases") == [
        ("Source", "PrimeOutput", start, end)
    ]
    assert rows("task_name, destination_component_name, rows_sent", "execution_data_statistics") == [
        ("Flow", "Target", 70)
    ]
    assert dict(rows("counter_name, counter_value", "dm_execution_performance_counters(NULL)"))["Rows read"] == 100


def test_an_execution_value_keeps_its_type_and_loses_its_secrets(lone, project, join):
    agent, execution_id, now = join(), lone.start(lone.create(project)), datetime.now(UTC)
    agent.claim(1)
    reports = [Finished(SOURCE, now, now, Result.SUCCESS, value) for value in (7, "is hunter2", None)]
    agent.write(execution_id, 1, batch(*reports, secrets=["hunter2"]))

    assert [row.execution_value for row in lone.client.statistics(execution_id)] == [7, "is ********", None]


def test_an_executable_is_listed_once_however_often_it_runs(lone, project, join):
    agent, execution_id, now = join(), lone.start(lone.create(project)), datetime.now(UTC)
    agent.claim(1)
    other = replace(SOURCE, name="Other", id="{2}")
    for number, sources in enumerate([(SOURCE, SOURCE), (other, SOURCE, other)], 1):
        agent.write(execution_id, number, batch(*(Finished(each, now, now, Result.SUCCESS, None) for each in sources)))

    listed = "SELECT executable_name FROM catalog.executables WHERE execution_id = @id ORDER BY executable_name"
    assert lone.column(listed, id=execution_id) == ["Flow", "Other"]


def test_without_data_statistics_a_long_data_flow_still_shows_its_rows_so_far(lone, project, join):
    agent, execution_id, start = join(), lone.start(lone.create(project)), datetime.now(UTC)
    agent.claim(1)
    sent = [RowsSent(SOURCE, "Paths[A.B]", "B", "A", "C", 10, start + timedelta(seconds=n)) for n in range(7)]
    agent.write(execution_id, 1, batch(*sent, level=1))

    totals = "SELECT source_component_name, rows_sent FROM ssis_queue.path_rows WHERE execution_id = @id"
    assert lone.rows(totals, id=execution_id) == [("A", 60)]


def test_a_queued_run_is_canceled_and_a_running_one_is_asked_to_stop(lone, project, join):
    agent, running, queued = join(), lone.start(lone.create(project)), lone.start(lone.create(project))
    agent.claim(1)
    assert agent.heartbeat([running]).queue_depth == 1
    for execution_id in running, queued:
        lone.call("stop_operation", operation_id=execution_id)

    assert (lone.status(running), lone.status(queued), agent.claim(1)) == (8, 3, [])
    assert agent.heartbeat([running]).stop == {running}
    with refused(27126):
        lone.call("stop_operation", operation_id=running)


def test_a_silent_agents_runs_end_unexpectedly_and_its_late_outcome_is_only_logged(lone, project, join):
    silent, execution_id = join(), lone.start(lone.create(project))
    silent.claim(1)
    shorten_lease(lone, silent)
    watcher = join()
    eventually(lambda: watcher.heartbeat([]).expired)
    assert lone.status(execution_id) == 6 and watcher.claim(1) == []

    assert silent.heartbeat([execution_id]).lost == {execution_id}
    for _ in range(2):
        assert not silent.write(execution_id, 1, batch("late"), Status.SUCCEEDED)
    died, late, outcome = lone.messages(execution_id)
    assert "stopped answering" in died and late.endswith("late") and "succeeded (status 7)" in outcome
    assert lone.status(execution_id) == 6


def test_an_outage_of_the_catalog_kills_nothing(lone, project, join):
    owner, watcher, execution_id = join(), join(), lone.start(lone.create(project))
    owner.claim(1)
    an_hour_ago = "DATEADD(hour, -1, SYSUTCDATETIME())"
    lone.execute(f"UPDATE internal.agent_sessions SET last_seen = {an_hour_ago}, reached_since = {an_hour_ago}")

    assert [watcher.heartbeat([]).expired for _ in range(2)] == [0, 0]
    assert owner.heartbeat([execution_id]).lost == set()


def test_a_synchronous_caller_returns_when_the_only_agent_dies(lone, project, join):
    agent, caller, execution_id = join(), lone.session(), lone.create(project)
    with ThreadPoolExecutor(1) as pool:
        status = pool.submit(caller.finish, execution_id)
        eventually(lambda: agent.claim(1))
        shorten_lease(lone, agent)

        assert status.result(20) == 6


def test_without_an_agent_a_start_stays_queued_and_whatever_waits_is_told_how_to_start_one(lone, project, join):
    queued, synchronous = lone.start(lone.create(project)), lone.create(project)
    waits = [
        lambda caller: caller.finish(synchronous),
        lambda caller: caller.client.wait(queued),
        lambda caller: caller.call("deploy_project", **project.names, project_stream=b"x"),
        lambda caller: caller.call("run_package", **project.names, package_name="Load.dtsx"),
    ]
    with ThreadPoolExecutor(len(waits)) as pool:
        for outcome in [pool.submit(wait, lone.session()) for wait in waits]:
            with refused(50000, NO_AGENT):
                outcome.result()

    assert lone.status(synchronous) == 4
    assert ids(join().claim(5)) == [queued]


def test_a_second_deployment_of_a_project_is_refused_while_one_is_under_way(lone, project, join):
    agent = join()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(lone.session().call, "deploy_project", **project.names, project_stream=b"x")
        [work] = eventually(lambda: agent.claim(1))
        with refused(27118):
            lone.call("deploy_project", **project.names, project_stream=b"x")
        agent.write(work.id, 1, Batch(), Status.FAILED, reason="unreadable")
        with refused(27203):
            first.result()


def test_a_full_agent_still_takes_one_child_of_each_of_its_executions(lone, project, join):
    agent, other, parent = join(), join(), lone.start(lone.create(project))
    agent.claim(1)
    inside = Caller(ConnectionString(lone.connection_string).updated({"Workstation ID": f"ssisdb:{parent}"}).text())
    lone.start(lone.create(project))
    first, second = inside.start(inside.create(project)), inside.start(inside.create(project))
    inside.close()

    assert other.claim(0) == []
    assert [(work.id, work.parent_id) for work in agent.claim(0)] == [(first, parent)]
    assert not agent.wait(0, slots=0)
    agent.write(first, 1, Batch(), Status.SUCCEEDED)
    assert ids(agent.claim(0)) == [second]


def test_a_disabled_worker_takes_nothing_and_a_chosen_one_takes_its_own(lone, project, join):
    north, south = join("north"), join("south")
    chosen = lone.create(project, runinscaleout=True, useanyworker=False)
    lone.call("add_execution_worker", execution_id=chosen, workeragent_id=south.id)
    with refused(27255):
        lone.call("add_execution_worker", execution_id=lone.create(project), workeragent_id=south.id)
    lone.start(chosen)
    lone.call("disable_worker_agent", WorkerAgentId=south.id)
    assert (north.claim(1), south.claim(1), south.heartbeat([]).enabled) == ([], [], False)

    lone.call("enable_worker_agent", WorkerAgentId=south.id)
    assert ids(south.claim(1)) == [chosen]
    assert lone.value("SELECT worker_agent_id FROM catalog.executions WHERE execution_id = @id", id=chosen) == south.id


def test_a_worker_is_listed_keeps_its_id_over_a_restart_and_is_deleted_once_offline(lone, join):
    agent = join("east")
    lone.call("set_worker_agent_property", WorkerAgentId=agent.id, PropertyName="Tags", PropertyValue="gpu")
    listed = (
        "SELECT DisplayName, Tags, DATEDIFF(minute, LastOnlineTime, SYSDATETIMEOFFSET()) FROM catalog.worker_agents"
    )
    [(name, tags, minutes)] = lone.rows(f"{listed} WHERE WorkerAgentId = @id", id=agent.id)
    assert (name, tags) == ("east", "gpu") and minutes in (0, 1)
    with refused(50000, "online"):
        lone.call("delete_worker_agent", WorkerAgentId=agent.id)

    agent.leave()
    again = join("east")
    assert again.id == agent.id and join().id != join().id
    again.leave()
    lone.call("delete_worker_agent", WorkerAgentId=agent.id)
    with refused(27243):
        lone.call("enable_worker_agent", WorkerAgentId=agent.id)


def test_an_agent_refuses_a_newer_schema(lone, join):
    lone.execute("INSERT internal.schema_migrations VALUES (N'migrations/999_future.sql', SYSDATETIMEOFFSET())")
    try:
        with pytest.raises(SsisError, match="newer than this agent"):
            join()
    finally:
        lone.execute("DELETE FROM internal.schema_migrations WHERE name LIKE N'%future%'")


def test_startup_ends_only_what_nobody_holds(lone, project, join):
    held, queued, stranded = lone.start(lone.create(project)), lone.start(lone.create(project)), lone.create(project)
    join().claim(1)
    lone.execute("UPDATE internal.operations SET status = 2 WHERE operation_id = @id", id=stranded)
    lone.call("startup")

    assert [lone.status(each) for each in (held, queued, stranded)] == [2, 5, 6]


def test_retention_deletes_old_operations_in_batches_and_spares_those_still_going(lone, project, join):
    agent, never_started, recent = join(), lone.create(project), lone.create(project)
    ended, running, queued = (lone.start(lone.create(project)) for _ in range(3))
    agent.claim(2)
    for number in 1, 2, 3:
        agent.write(ended, number, batch(*["line"] * 400), Status.SUCCEEDED if number == 3 else None)
    lone.execute(
        f"""UPDATE internal.operations
        SET created_time = DATEADD(day, -31, created_time), end_time = DATEADD(day, -31, end_time)
        WHERE operation_id IN ({never_started}, {ended}, {running}, {queued})"""
    )
    assert not agent.clean_up()

    lone.call("configure_catalog", property_name="RETENTION_WINDOW", property_value="30")
    batches = 0
    while agent.clean_up():
        batches += 1
    left = "SELECT execution_id FROM catalog.executions WHERE execution_id >= @id ORDER BY execution_id"
    assert lone.column(left, id=never_started) == [recent, running, queued]
    assert (
        batches == 3 and lone.rows("SELECT 1 FROM internal.operation_messages WHERE operation_id = @id", id=ended) == []
    )


def test_old_versions_are_deleted_unless_they_are_current_or_queued(lone, join):
    project = deployed(lone)
    lone.start(lone.create(project))
    for _ in range(2):
        deployed(lone, folder=project.folder)
    versions = (
        "SELECT object_version_lsn FROM catalog.object_versions WHERE object_id = @id ORDER BY object_version_lsn"
    )
    in_use, _, current = lone.column(versions, id=project.id)

    lone.call("configure_catalog", property_name="MAX_PROJECT_VERSIONS", property_value="1")
    lone.execute("EXEC internal.cleanup_server_project_version")
    assert lone.column(versions, id=project.id) == [in_use, current]
