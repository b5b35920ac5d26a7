-- The outcome of a validation for each package and reference.
CREATE OR ALTER VIEW catalog.extended_operation_info
AS
SELECT i.info_id, i.operation_id, i.object_name, i.object_type, i.reference_id, i.status, i.start_time, i.end_time
FROM internal.extended_operation_info AS i
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = i.operation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.extended_operation_info TO public;
