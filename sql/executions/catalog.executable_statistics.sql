-- A row for each run of each executable.
CREATE OR ALTER VIEW catalog.executable_statistics
AS
SELECT
    s.statistics_id, s.execution_id, s.executable_id, s.execution_path, s.start_time, s.end_time,
    s.execution_duration, s.execution_result, s.execution_value
FROM internal.executable_statistics AS s
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = s.execution_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.executable_statistics TO public;
