-- The rows that each path has sent in each run of its data flow, at every built-in logging level but None.
-- An execution logs to only one of the two tables.
CREATE OR ALTER VIEW ssis_queue.path_rows
AS
SELECT
    execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
    source_component_name, destination_component_name, rows_sent
FROM (
    SELECT
        execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
        source_component_name, destination_component_name, SUM(rows_sent) AS rows_sent
    FROM internal.path_totals
    GROUP BY
        execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
        source_component_name, destination_component_name
    UNION ALL
    SELECT
        execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
        source_component_name, destination_component_name, SUM(rows_sent)
    FROM internal.execution_data_statistics
    GROUP BY
        execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
        source_component_name, destination_component_name
) AS s
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = s.execution_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON ssis_queue.path_rows TO public;
