-- The rows that each path has sent in each run of its data flow, at every built-in logging level but None.
CREATE OR ALTER VIEW ssis_queue.path_rows
AS
SELECT
    execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
    source_component_name, destination_component_name, SUM(rows_sent) AS rows_sent
FROM (
    SELECT
        execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
        source_component_name, destination_component_name, rows_sent
    FROM internal.path_totals
    UNION ALL
    SELECT
        execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
        source_component_name, destination_component_name, rows_sent
    FROM internal.execution_data_statistics
) AS s
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = s.execution_id AND mine.permission_type = 1
    )
GROUP BY
    execution_id, package_name, task_name, execution_path, dataflow_path_id_string, dataflow_path_name,
    source_component_name, destination_component_name;
GO
GRANT SELECT ON ssis_queue.path_rows TO public;
