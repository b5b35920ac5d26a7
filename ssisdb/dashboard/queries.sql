-- All that the dashboard asks. Each query runs as the viewer's login, on views that filter by its permissions.

-- name: identity
SELECT SUSER_SNAME() AS login, DB_NAME() AS [database], @@SERVERNAME AS server, DATENAME(tzoffset, SYSDATETIMEOFFSET()) AS zone;

-- name: status_counts
DECLARE @since datetimeoffset = DATEADD(hour, -24, SYSDATETIMEOFFSET());
SELECT status, COUNT(*) AS [count] FROM catalog.executions WHERE created_time >= @since GROUP BY status;

-- name: recent_failures
DECLARE @since datetimeoffset = DATEADD(hour, -24, SYSDATETIMEOFFSET());
SELECT TOP (@limit) execution_id, folder_name, project_name, package_name, status, created_time
FROM catalog.executions
WHERE created_time >= @since AND status IN (4, 6)
ORDER BY created_time DESC;

-- name: work
-- What runs, and then what waits, however long ago it was created.
SELECT TOP (@limit)
    e.execution_id, e.folder_name, e.project_name, e.package_name, e.environment_name, e.status, e.created_time,
    e.start_time, e.end_time, e.caller_name, e.machine_name, SYSDATETIMEOFFSET() AS now
FROM ssis_queue.work AS w
JOIN catalog.executions AS e ON e.execution_id = w.operation_id
ORDER BY w.queued_time, w.operation_id;

-- name: queue
SELECT
    COUNT(queued_time) AS waiting, COUNT(*) - COUNT(queued_time) AS running,
    DATEDIFF(second, MIN(queued_time), SYSUTCDATETIME()) AS oldest_seconds,
    ISNULL(IS_MEMBER(N'ssis_admin'), 0) + ISNULL(IS_MEMBER(N'ssis_cluster_executor'), 0)
        + IIF(USER_NAME() = N'dbo', 1, 0) AS sees_agents
FROM ssis_queue.work;

-- name: agents
SELECT name, machine_name, state, running, workers, last_seen FROM ssis_queue.agents ORDER BY name;

-- name: executions
-- Paging by id costs the same on every page.
DECLARE @since datetimeoffset = DATEADD(hour, -@hours, SYSDATETIMEOFFSET());
SELECT TOP (@limit)
    execution_id, folder_name, project_name, package_name, environment_name, status, created_time, start_time,
    end_time, caller_name, machine_name, SYSDATETIMEOFFSET() AS now
FROM catalog.executions
WHERE execution_id < ISNULL(@before, 9223372036854775807)
    AND (@status IS NULL OR status = @status)
    AND (@folder IS NULL OR folder_name = @folder)
    AND (@project IS NULL OR project_name = @project)
    AND (@package IS NULL OR CHARINDEX(@package, package_name) > 0)
    AND (@since IS NULL OR created_time >= @since)
    AND (@day IS NULL OR CAST(created_time AS date) = @day)
ORDER BY execution_id DESC
OPTION (RECOMPILE);

-- name: execution
SELECT
    execution_id, folder_name, project_name, package_name, project_lsn, environment_name, status, created_time,
    start_time, end_time, caller_name, stopped_by_name, machine_name, SYSDATETIMEOFFSET() AS now
FROM catalog.executions
WHERE execution_id = @id;

-- name: totals
SELECT
    (SELECT COUNT(*) FROM catalog.operation_messages WHERE operation_id = @id AND message_type = 120) AS errors,
    (SELECT COUNT(*) FROM catalog.operation_messages WHERE operation_id = @id AND message_type = 110) AS warnings,
    (SELECT COUNT(*) FROM catalog.executable_statistics WHERE execution_id = @id) AS executables;

-- name: first_error
-- A cause is logged before the errors that only say what failed because of it.
SELECT TOP (1)
    event_message_id, message_time, LEFT(message, 8000) AS message, message_source_name, subcomponent_name,
    execution_path, message_code
FROM catalog.event_messages
WHERE operation_id = @id AND message_type = 120
ORDER BY event_message_id;

-- name: error_context
SELECT
    CASE context_type WHEN 70 THEN N'Variable' WHEN 80 THEN N'Connection' ELSE N'Executable' END AS kind,
    context_source_name, package_path, property_name, CAST(property_value AS nvarchar(4000)) AS property_value
FROM catalog.event_message_context
WHERE event_message_id = @message_id
ORDER BY context_id;

-- name: finished_executables
-- The first to start, and the last to fail: a long loop must not push its failure off the page.
SELECT execution_path, start_time, end_time, execution_result
FROM catalog.executable_statistics
WHERE execution_id = @id AND statistics_id IN (
    SELECT earliest.statistics_id FROM (
        SELECT TOP (@limit) statistics_id FROM catalog.executable_statistics
        WHERE execution_id = @id ORDER BY start_time
    ) AS earliest
    UNION ALL
    SELECT failed.statistics_id FROM (
        SELECT TOP (@limit) statistics_id FROM catalog.executable_statistics
        WHERE execution_id = @id AND execution_result = 1 ORDER BY statistics_id DESC
    ) AS failed
);

-- name: running_executables
SELECT execution_path, package_name, package_path, MAX(message_time) AS start_time
FROM catalog.event_messages
WHERE operation_id = @id AND message_type IN (30, 40)
GROUP BY execution_path, package_name, package_path
HAVING SUM(IIF(message_type = 30, 1, -1)) > 0;

-- name: executables
SELECT package_name, package_path FROM catalog.executables WHERE execution_id = @id;

-- name: rows_sent
SELECT
    package_name, execution_path, dataflow_path_id_string, dataflow_path_name, source_component_name,
    destination_component_name, rows_sent
FROM ssis_queue.path_rows
WHERE execution_id = @id
ORDER BY execution_path, dataflow_path_id_string;

-- name: failed_components
SELECT DISTINCT package_name, execution_path, subcomponent_name
FROM catalog.event_messages
WHERE operation_id = @id AND message_type = 120 AND subcomponent_name IS NOT NULL AND execution_path IS NOT NULL;

-- name: project_stream
IF EXISTS (SELECT 1 FROM catalog.projects WHERE object_version_lsn = @version AND name = @project)
    EXEC catalog.get_project @folder, @project;

-- name: parameters_used
SELECT object_type, parameter_name, parameter_data_type, parameter_value, sensitive, value_set, runtime_override
FROM catalog.execution_parameter_values
WHERE execution_id = @id
ORDER BY object_type, parameter_name;

-- name: overrides_used
SELECT property_path, property_value, sensitive
FROM catalog.execution_property_override_values
WHERE execution_id = @id
ORDER BY property_id;

-- name: messages
SELECT TOP (@limit)
    event_message_id, message_time, message_type, LEFT(message, 8000) AS message,
    IIF(DATALENGTH(message) > 16000, 1, 0) AS is_cut, execution_path, subcomponent_name
FROM catalog.event_messages
WHERE operation_id = @id AND event_message_id > ISNULL(@after, 0)
    AND (@type IS NULL OR message_type = @type)
    AND (@search IS NULL OR CHARINDEX(@search, message) > 0 OR CHARINDEX(@search, execution_path) > 0)
ORDER BY event_message_id;

-- name: last_runs
SELECT TOP (10) execution_id, status, start_time, end_time, environment_name, SYSDATETIMEOFFSET() AS now
FROM catalog.executions
WHERE execution_id <= @id AND folder_name = @folder AND project_name = @project AND package_name = @package
    AND start_time IS NOT NULL
ORDER BY execution_id DESC;

-- name: component_times
SELECT TOP (50)
    task_name, subcomponent_name, SUM(DATEDIFF_BIG(millisecond, start_time, end_time)) AS milliseconds
FROM catalog.execution_component_phases
WHERE execution_id = @id
GROUP BY package_name, task_name, subcomponent_name
ORDER BY milliseconds DESC;

-- name: projects
-- One may read a project without its folder.
SELECT
    p.project_id, f.name AS folder_name, p.name, p.description, p.deployed_by_name, p.last_deployed_time,
    p.object_version_lsn, (SELECT COUNT(*) FROM catalog.packages AS k WHERE k.project_id = p.project_id) AS packages
FROM catalog.projects AS p
LEFT JOIN catalog.folders AS f ON f.folder_id = p.folder_id
WHERE @id IN (0, p.project_id)
ORDER BY f.name, p.name;

-- name: project_packages
SELECT name, description, version_major, version_minor, version_build
FROM catalog.packages
WHERE project_id = @id
ORDER BY name;

-- name: project_parameters
SELECT
    object_name, parameter_name, data_type, required, sensitive, design_default_value, default_value, value_set,
    referenced_variable_name
FROM catalog.object_parameters
WHERE project_id = @id AND (value_set = 1 OR parameter_name NOT LIKE N'CM.%')
ORDER BY object_type, object_name, parameter_name;

-- name: project_references
SELECT reference_id, environment_folder_name, environment_name
FROM catalog.environment_references
WHERE project_id = @id
ORDER BY reference_id;

-- name: project_versions
SELECT object_version_lsn, created_time, created_by
FROM catalog.object_versions
WHERE object_id = @id
ORDER BY object_version_lsn DESC;

-- name: environment_variables
SELECT
    e.environment_id, f.name AS folder_name, e.name AS environment_name, v.name, v.type, v.sensitive, v.value,
    v.description
FROM catalog.environments AS e
LEFT JOIN catalog.folders AS f ON f.folder_id = e.folder_id
LEFT JOIN catalog.environment_variables AS v ON v.environment_id = e.environment_id
ORDER BY f.name, e.name, v.name;
