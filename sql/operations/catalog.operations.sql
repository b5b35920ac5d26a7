-- Every operation.
CREATE OR ALTER VIEW catalog.operations
AS
SELECT
    o.operation_id, o.operation_type, o.created_time, o.object_type, o.object_id, o.object_name, o.status,
    o.start_time, o.end_time, o.caller_sid, o.caller_name, o.process_id, o.stopped_by_sid, o.stopped_by_name,
    o.server_name, o.machine_name, o.operation_guid
FROM internal.operations AS o
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = o.operation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.operations TO public;
