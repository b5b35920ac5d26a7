-- Executions with their operations, unfiltered.
CREATE OR ALTER VIEW internal.execution_info
AS
SELECT
    e.execution_id, e.folder_name, e.project_name, e.package_name, e.reference_id, e.reference_type,
    e.environment_folder_name, e.environment_name, e.project_lsn, e.executed_as_sid, e.executed_as_name,
    e.use32bitruntime, o.operation_type, o.created_time, o.object_type, o.object_id, o.status, o.start_time,
    o.end_time, o.caller_sid, o.caller_name, o.process_id, o.stopped_by_sid, o.stopped_by_name,
    o.operation_guid AS dump_id, o.server_name, o.machine_name
FROM internal.executions AS e
JOIN internal.operations AS o ON o.operation_id = e.execution_id;
