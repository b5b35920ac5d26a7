-- Every execution. The machine, memory and processors are the agent's.
-- The id is that of internal.operations, so that a search for the newest with a status reads one table.
CREATE OR ALTER VIEW catalog.executions
AS
SELECT
    o.operation_id AS execution_id, e.folder_name, e.project_name, e.package_name, e.reference_id, e.reference_type,
    e.environment_folder_name, e.environment_name, e.project_lsn, e.executed_as_sid, e.executed_as_name,
    e.use32bitruntime, o.operation_type, o.created_time, o.object_type, o.object_id, o.status, o.start_time,
    o.end_time, o.caller_sid, o.caller_name, o.process_id, o.stopped_by_sid, o.stopped_by_name,
    o.operation_guid AS dump_id, o.server_name, o.machine_name, o.worker_agent_id, s.total_physical_memory_kb,
    s.available_physical_memory_kb, s.total_page_file_kb, s.available_page_file_kb, s.cpu_count, o.executed_count
FROM internal.executions AS e
JOIN internal.operations AS o ON o.operation_id = e.execution_id
LEFT JOIN internal.operation_os_sys_info AS s ON s.operation_id = e.execution_id
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = o.operation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.executions TO public;
