-- Every validation.
CREATE OR ALTER VIEW catalog.validations
AS
SELECT
    v.validation_id, v.environment_scope, v.validate_type, v.folder_name, v.project_name, v.project_lsn,
    v.use32bitruntime, v.reference_id, o.operation_type, o.object_name, o.object_type, o.object_id, o.start_time,
    o.end_time, o.status, o.caller_sid, o.caller_name, o.process_id, o.stopped_by_sid, o.stopped_by_name,
    o.operation_guid AS dump_id, o.server_name, o.machine_name
FROM internal.validations AS v
JOIN internal.operations AS o ON o.operation_id = v.validation_id
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = v.validation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.validations TO public;
