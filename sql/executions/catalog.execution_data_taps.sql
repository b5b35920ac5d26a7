-- The data taps of each execution.
CREATE OR ALTER VIEW catalog.execution_data_taps
AS
SELECT
    t.data_tap_id, t.execution_id, t.package_path, t.dataflow_path_id_string, t.dataflow_task_guid, t.max_rows,
    t.filename
FROM internal.execution_data_taps AS t
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = t.execution_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.execution_data_taps TO public;
