"""Scripts of the kinds that people wrote for the original: monitoring, deployment and clean-up."""

import pytest

from tests.support.catalog import InstalledCatalog, running_agent
from tests.support.packages import ispac, package
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def failed(catalog, sales):
    return catalog.client.run(f"{sales.path}/Fail.dtsx", check=False).execution_id


def test_a_report_of_recent_runs_with_their_level_and_first_error(catalog, failed):
    assert catalog.rows(
        """SELECT e.package_name, CAST(v.parameter_value AS int), LEFT(m.message, 13),
            DATEDIFF(second, e.start_time, e.end_time) / 3600,
            LEN(CONVERT(char(16), CAST(e.start_time AS datetime), 120))
        FROM catalog.executions e WITH (NOLOCK)
        JOIN catalog.execution_parameter_values v ON v.execution_id = e.execution_id
            AND v.parameter_name = 'LOGGING_LEVEL'
        OUTER APPLY (
            SELECT TOP 1 message FROM catalog.event_messages WITH (NOLOCK)
            WHERE operation_id = e.execution_id AND event_name = 'OnError' ORDER BY event_message_id
        ) m
        WHERE e.start_time > DATEADD(day, -1, GETDATE()) AND e.status = 4 AND e.execution_id = @id""",
        id=failed,
    ) == [("Fail.dtsx", 1, "Divide:Error:", 0, 16)]


def test_starts_and_ends_are_paired_by_window_functions_and_counted_by_pivot(catalog, failed):
    paired = """SELECT execution_path, next_event FROM (
            SELECT event_message_id, execution_path, event_name,
                LEAD(event_name) OVER (PARTITION BY message_source_id ORDER BY event_message_id) AS next_event
            FROM catalog.event_messages WHERE operation_id = @id AND message_type IN (30, 40)
        ) m WHERE event_name = 'OnPreExecute' ORDER BY event_message_id"""
    counted = """SELECT [30], [130] FROM (SELECT operation_id, message_type, 1 AS n FROM catalog.operation_messages) m
        PIVOT (SUM(n) FOR message_type IN ([30], [130])) p WHERE operation_id = {}"""

    assert catalog.rows(paired, id=failed) == [(r"\Fail", "OnPostExecute"), (r"\Fail\Divide", "OnPostExecute")]
    assert catalog.rows(counted.format(failed)) == [(2, 1)]


def test_the_internal_tables_join_as_the_originals_do(catalog, sales, failed):
    assert catalog.rows(
        """SELECT f.name, o.status, COUNT(*)
        FROM internal.executions e
        JOIN internal.operations o ON o.operation_id = e.execution_id
        JOIN internal.projects p ON p.project_id = o.object_id AND p.object_version_lsn = e.project_lsn
        JOIN internal.folders f ON f.folder_id = p.folder_id
        JOIN internal.event_messages v ON v.operation_id = o.operation_id AND v.event_name = 'OnTaskFailed'
        JOIN internal.operation_messages m ON m.operation_message_id = v.event_message_id
        WHERE e.execution_id = @id GROUP BY f.name, o.status""",
        id=failed,
    ) == [(sales.folder, 4, 1)]


def test_an_export_script_reads_any_version(catalog, agent):
    first = ispac("Sales", {"First.dtsx": package()})
    folder = catalog.folder()
    catalog.client.deploy(first, folder)
    project = catalog.deploy(package(), folder=folder)
    export = """DECLARE @lsn bigint;
        SELECT @lsn = MIN(object_version_lsn) FROM catalog.object_versions WHERE object_id = @id;
        EXEC internal.get_project_internal @lsn, @id, N'Sales'"""

    assert catalog.value(export, id=project.id) == first


@pytest.mark.parametrize(("table", "left"), [("operation_messages", [1, 0, 0, 0, 2]), ("operations", [0, 0, 0, 0, 0])])
def test_a_clean_up_script_may_count_on_the_cascades(catalog, sales, table, left):
    execution_id = catalog.client.run(f"{sales.path}/Fail.dtsx", check=False).execution_id
    places = [
        "executions WHERE execution_id",
        *(f"{name} WHERE operation_id" for name in ("operation_messages", "event_messages", "event_message_context")),
        "executable_statistics WHERE execution_id",
    ]

    def counts():
        return [catalog.value(f"SELECT COUNT(*) FROM internal.{place} = @id", id=execution_id) for place in places]

    assert all(counts())
    catalog.execute(f"DELETE FROM internal.{table} WHERE operation_id = @id", id=execution_id)
    assert counts() == left


@pytest.mark.slow
def test_an_agent_deletes_what_is_past_retention_and_the_maintenance_procedures_the_rest(host, tmp_path):
    with InstalledCatalog(host) as catalog:
        for days in "30", "31":
            catalog.call("configure_catalog", property_name="RETENTION_WINDOW", property_value=days)
        old, recent = catalog.column("SELECT operation_id FROM catalog.operations ORDER BY operation_id")
        long_ago = "DATEADD(day, -32, SYSDATETIMEOFFSET())"
        catalog.execute(
            f"""UPDATE internal.operations SET created_time = {long_ago}, end_time = {long_ago}
            WHERE operation_id = {old}"""
        )
        with running_agent(catalog.user("ssis_agent").connection_string, tmp_path, "--workers", 1):
            eventually(lambda: catalog.column("SELECT operation_id FROM catalog.operations") == [recent], 120)

        catalog.execute("EXEC internal.cleanup_server_retention_window")
        assert catalog.column("SELECT operation_type FROM catalog.operations ORDER BY operation_id") == [1000, 2]
        catalog.execute("EXEC internal.cleanup_server_log; EXEC internal.cleanup_server_execution_keys 1")
        assert catalog.rows("SELECT 1 FROM catalog.operations") == []
