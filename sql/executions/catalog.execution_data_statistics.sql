-- A row for each batch on each path of a data flow.
CREATE OR ALTER VIEW catalog.execution_data_statistics
AS
SELECT
    s.data_stats_id, s.execution_id, s.package_name, s.task_name, s.dataflow_path_id_string, s.dataflow_path_name,
    s.source_component_name, s.destination_component_name, s.rows_sent, s.created_time, s.execution_path
FROM internal.execution_data_statistics AS s
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = s.execution_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.execution_data_statistics TO public;
