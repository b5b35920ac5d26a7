import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.catalog import refused
from tests.support.packages import assign, package, variable
from tests.support.waiting import eventually

SSMS_BATCH = """
DECLARE @execution_id bigint
EXEC [{database}].[catalog].[create_execution] @package_name=N'Load.dtsx', @execution_id=@execution_id OUTPUT,
  @folder_name=N'{folder}', @project_name=N'Sales', @use32bitruntime=False, @reference_id=Null
SELECT @execution_id
DECLARE @var0 smallint = 1
EXEC [{database}].[catalog].[set_execution_parameter_value] @execution_id, @object_type=50,
  @parameter_name=N'LOGGING_LEVEL', @parameter_value=@var0
EXEC [{database}].[catalog].[start_execution] @execution_id
"""


def test_the_batch_that_ssms_scripts_runs_the_package_from_another_database(catalog, sales):
    # Babelfish looks a procedure's own references up in the caller's database.
    caller = catalog if catalog.host.is_babelfish else catalog.session("master")
    [[(execution_id,)]] = caller.execute(SSMS_BATCH.format(database=catalog.database, folder=sales.folder))

    execution = catalog.client.wait(execution_id)
    assert (execution.status, execution.package_name) == (7, "Load.dtsx")
    assert execution.created_time <= execution.start_time <= execution.end_time
    assert [row.execution_path for row in catalog.client.statistics(execution_id)] == [r"\Load\Count", r"\Load"]


def test_a_finished_execution_says_where_it_ran(catalog, sales):
    execution_id = catalog.create(sales)
    catalog.finish(execution_id)

    [row] = catalog.rows(
        """SELECT process_id, machine_name, server_name, worker_agent_id, total_physical_memory_kb, cpu_count, dump_id,
            executed_count, project_lsn FROM catalog.executions WHERE execution_id = @id""",
        id=execution_id,
    )
    assert all(row)


def test_a_failed_package_raises_nothing_but_its_messages_name_the_task(catalog, sales):
    execution_id = catalog.create(sales, "Fail.dtsx")

    assert catalog.finish(execution_id) == 4
    error = next(message for message in catalog.client.messages(execution_id) if message.message_type == 120)
    assert (error.event_name, error.execution_path, error.package_name) == ("OnError", r"\Fail\Divide", "Fail.dtsx")
    assert error.message.startswith("Divide:Error: ")
    context = catalog.column(
        "SELECT context_source_name FROM catalog.event_message_context WHERE event_message_id = @id",
        id=error.event_message_id,
    )
    assert "Divide" in context


def test_executions_of_one_version_share_their_executables(catalog, sales):
    first, second = catalog.create(sales), catalog.create(sales)
    catalog.finish(first), catalog.finish(second)

    query = """SELECT x.executable_id, x.package_path, s.execution_result FROM catalog.executables x
        JOIN catalog.executable_statistics s ON s.execution_id = x.execution_id AND s.executable_id = x.executable_id
        WHERE x.execution_id = @id ORDER BY s.statistics_id"""
    assert catalog.rows(query, id=first) == catalog.rows(query, id=second)
    assert [row[1:] for row in catalog.rows(query, id=first)] == [(r"\Package\Count", 0), (r"\Package", 0)]


def test_an_unknown_package_leaves_a_failed_operation_and_no_execution(catalog, sales):
    before = catalog.value("SELECT MAX(operation_id) FROM catalog.operations")
    with refused(27146, "Missing.dtsx"):
        catalog.create(sales, "Missing.dtsx")

    assert catalog.rows(
        "SELECT operation_type, status FROM catalog.operations WHERE operation_id > @id", id=before
    ) == [(200, 4)]
    assert catalog.rows("SELECT 1 FROM catalog.executions WHERE execution_id > @id", id=before) == []


def test_names_ignore_case_but_parameter_names_do_not(catalog, sales):
    execution_id = catalog.call(
        "create_execution",
        "execution_id",
        folder_name=sales.folder.upper(),
        project_name="SALES",
        package_name="load.DTSX",
    )
    with refused(27176):
        catalog.set(execution_id, 30, "days", 2)
    assert catalog.finish(execution_id) == 7


def test_an_execution_starts_once(catalog, sales):
    execution_id = catalog.create(sales)
    catalog.finish(execution_id)

    with refused(27121):
        catalog.start(execution_id)
    with refused(27224):
        catalog.set(execution_id, 30, "Days", 2)
    with refused(27225):
        catalog.override(execution_id, "p", "v")


@pytest.mark.parametrize(
    ("number", "execution_id", "retry_count"), [(27138, None, 0), (27101, 0, 0), (27101, 1, -1), (27103, 10**12, 0)]
)
def test_start_checks_its_arguments(catalog, number, execution_id, retry_count):
    with refused(number):
        catalog.execute(
            f"EXEC catalog.start_execution {'NULL' if execution_id is None else execution_id}, {retry_count}"
        )


def test_a_redeployed_project_cannot_start_an_older_execution(catalog, agent):
    text = package(variable("V", 0), assign("Set", "@V = 1"))
    project = catalog.deploy(text)
    execution_id = catalog.create(project)
    catalog.deploy(text, folder=project.folder)

    with refused(27150):
        catalog.start(execution_id)
    assert catalog.status(execution_id) == 1


def test_with_an_agent_free_a_start_returns_once_the_run_is_claimed_and_a_stop_cancels_it(catalog, sales):
    execution_id, began = catalog.create(sales, "Slow.dtsx"), time.monotonic()
    catalog.start(execution_id)
    waited_in_vain = time.monotonic() - began > 0.9  # on a machine too busy to claim within the second
    assert catalog.status(execution_id) == 2 or waited_in_vain
    eventually(lambda: catalog.status(execution_id) == 2)
    counters = dict(
        catalog.rows(
            "SELECT counter_name, counter_value FROM catalog.dm_execution_performance_counters(@id)", id=execution_id
        )
    )
    assert (len(counters), counters["Rows read"]) == (12, 0)

    catalog.call("stop_operation", operation_id=execution_id)
    eventually(lambda: catalog.status(execution_id) == 3)
    assert catalog.value("SELECT stopped_by_name FROM catalog.executions WHERE execution_id = @id", id=execution_id)
    assert catalog.rows("SELECT * FROM catalog.dm_execution_performance_counters(@id)", id=execution_id) == []
    with refused(27124):
        catalog.call("stop_operation", operation_id=execution_id)


def test_a_created_execution_cannot_be_stopped(catalog, sales):
    with refused(27124):
        catalog.call("stop_operation", operation_id=catalog.create(sales))
    assert catalog.rows("SELECT TOP (1) operation_type, status FROM catalog.operations ORDER BY operation_id DESC") == [
        (202, 4)
    ]


def test_fifty_simultaneous_creates_all_succeed(catalog, sales):
    callers = [catalog.session() for _ in range(50)]
    with ThreadPoolExecutor(len(callers)) as pool:
        ids = list(pool.map(lambda caller: caller.create(sales), callers))
    for caller in callers:
        caller.close()

    assert len(set(ids)) == 50


@pytest.mark.parametrize(
    "call", ["create_execution_dump 1", "enable_scaleout", "update_master_address N'a'", "update_logdb_info N'a', N'b'"]
)
def test_a_procedure_without_meaning_here_says_so(catalog, call):
    with refused(50000, f"{call.split()[0]} is not supported"):
        catalog.execute(f"EXEC catalog.{call}")
