-- The executables that ran in each execution.
CREATE OR ALTER VIEW catalog.executables
AS
SELECT x.executable_id, s.execution_id, x.executable_name, x.executable_guid, x.package_name, x.package_path
FROM internal.execution_executables AS s
JOIN internal.executables AS x ON x.executable_id = s.executable_id
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = s.execution_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.executables TO public;
