"""What a real data flow leaves in the catalog at each logging level, and in its data taps."""

import pytest

from tests.support.catalog import refused
from tests.support.flows import Flow
from tests.support.packages import chain, guid, oledb, package, sql
from tests.support.waiting import eventually

PATH = "Paths[Read.Flat File Source Output]"
COUNTERS = "SELECT counter_name, counter_value FROM catalog.dm_execution_performance_counters(@id)"


@pytest.fixture(scope="module")
def copy(catalog, agent):
    (agent.home / "in.csv").write_bytes(b"n\r\n" + b"".join(b"%d\r\n" % n for n in range(25)))
    flow = Flow(batch_rows=10)
    flow.write_file(flow.read_file(r"C:\Work\in.csv", {"n": "I4"}), r"C:\Work\out.csv")
    wait = sql("Wait", "Db", "DECLARE @n int = 0 WHILE @n < 600 BEGIN EXEC internal.pause 100 SET @n += 1 END")
    waiting = package(oledb("Db", "Data Source=localhost"), flow.parts, chain(flow.task(), wait))
    return catalog.deploy({"Load.dtsx": flow.package(name="Load"), "Waiting.dtsx": waiting})


def rows(catalog, execution_id, columns, view):
    return catalog.rows(f"SELECT {columns} FROM {view} WHERE execution_id = @id", id=execution_id)


@pytest.mark.parametrize(
    ("level", "phases", "statistics", "totals"),
    [
        (0, False, False, False),
        (1, False, False, True),
        (2, True, False, True),
        (3, True, True, True),
        (4, False, False, True),
    ],
)
def test_each_level_keeps_its_figures(catalog, copy, level, phases, statistics, totals):
    execution_id = catalog.client.run(f"{copy.path}/Load.dtsx", logging_level=level).execution_id

    timed = rows(catalog, execution_id, "subcomponent_name, phase", "catalog.execution_component_phases")
    sent = rows(catalog, execution_id, "rows_sent", "catalog.execution_data_statistics")
    summed = rows(catalog, execution_id, "execution_path, dataflow_path_id_string, rows_sent", "ssis_queue.path_rows")
    assert (
        ({("Read", "Validate"), ("Read", "PrimeOutput"), ("Write", "ProcessInput")} <= set(timed))
        if phases
        else not timed
    )
    assert sum(count for (count,) in sent) == (25 if statistics else 0)
    assert summed == ([(r"\Load\Flow", PATH, 25)] if totals else [])


def test_the_row_count_is_in_the_one_message_that_clients_look_for(catalog, copy):
    execution_id = catalog.client.run(f"{copy.path}/Load.dtsx").execution_id

    assert catalog.rows(
        """SELECT message, message_code FROM catalog.event_messages
        WHERE operation_id = @id AND subcomponent_name = N'SSIS.Pipeline' AND message LIKE N'%rows.%'""",
        id=execution_id,
    ) == [('Flow:Information: "Write" wrote 25 rows.', 0x4004300B)]


def test_a_running_execution_shows_its_counters(catalog, copy):
    execution_id = catalog.start(catalog.create(copy, "Waiting.dtsx"))
    try:
        eventually(lambda: dict(catalog.rows(COUNTERS, id=execution_id)).get("Rows written") == 25)
    finally:
        catalog.client.stop(execution_id, if_running=True)
        catalog.client.wait(execution_id)


@pytest.mark.parametrize(
    ("procedure", "task", "again"),
    [
        ("add_data_tap", {"task_package_path": r"\Package\Flow"}, 27213),
        ("add_data_tap_by_guid", {"dataflow_task_guid": guid(r"LoadPackage\Flow")}, 27214),
    ],
)
def test_a_data_tap_copies_the_first_rows_of_a_path(catalog, agent, copy, procedure, task, again):
    execution_id = catalog.create(copy)
    tap = {"execution_id": execution_id, **task, "dataflow_path_id_string": PATH, "data_filename": f"{procedure}.csv"}
    catalog.call(procedure, **tap, max_rows=3)
    with refused(again):
        catalog.call(procedure, **tap)

    assert catalog.finish(execution_id) == 7, catalog.client.errors(execution_id)
    [file] = agent.home.rglob(f"DataDumps/{procedure}.csv")
    assert file.read_text(encoding="utf-8-sig").split() == ["n", "0", "1", "2"]


def test_data_taps_are_added_and_removed_before_the_start(catalog, sales):
    execution_id = catalog.create(sales)
    tap = {"execution_id": execution_id, "task_package_path": r"\Package\Flow", "dataflow_path_id_string": "Paths[A.B]"}
    tap_id = catalog.call("add_data_tap", "data_tap_id", **tap, data_filename="rows.csv")
    listed = "SELECT filename, max_rows FROM catalog.execution_data_taps WHERE execution_id = @id"
    assert catalog.rows(listed, id=execution_id) == [("rows.csv", -1)]

    with refused(27213):
        catalog.call("add_data_tap", **tap, data_filename="again.csv")
    for outside in ("../rows.csv", r"..\rows.csv", "C:rows.csv"):
        with refused(27101):
            catalog.call("add_data_tap", **tap, data_filename=outside)
    catalog.call("remove_data_tap", data_tap_id=tap_id)
    assert catalog.rows(listed, id=execution_id) == []
    with refused(27215):
        catalog.call("remove_data_tap", data_tap_id=tap_id)

    catalog.finish(execution_id)
    with refused(27212):
        catalog.call("add_data_tap", **tap, data_filename="late.csv")
