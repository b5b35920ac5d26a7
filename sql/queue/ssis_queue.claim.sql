-- Takes operations, oldest first, and returns them with their values, overrides and data taps. Secrets stay sealed.
-- A claim number is used once: a repeat takes nothing, and returns what the first call took.
CREATE OR ALTER PROCEDURE ssis_queue.claim
    @session_id uniqueidentifier,
    @claim_number bigint,
    @slots int
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetime2 = SYSUTCDATETIME(), @position bigint = 0, @is_new int;
    DECLARE @operation_id bigint, @parent_id bigint, @is_deployment bit;
    DECLARE @worker_agent_id uniqueidentifier, @machine_name nvarchar(128);
    DECLARE @claimed TABLE (operation_id bigint PRIMARY KEY, parent_id bigint NULL);

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.agent_sessions
    SET claim_number = @claim_number
    WHERE session_id = @session_id AND claim_number < @claim_number;
    SET @is_new = @@ROWCOUNT;

    WHILE @is_new = 1
    BEGIN
        SET @operation_id = NULL;
        SELECT TOP (1)
            @position = position, @operation_id = operation_id, @parent_id = parent_id, @is_deployment = is_deployment
        FROM internal.claimable_work(@session_id, @slots, @now)
        WHERE position > @position
        ORDER BY position;
        IF @operation_id IS NULL
            BREAK;

        DELETE FROM internal.queue WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE position = @position;
        IF @@ROWCOUNT = 0
            CONTINUE;
        IF @worker_agent_id IS NULL
            SELECT @worker_agent_id = w.worker_agent_id, @machine_name = w.machine_name
            FROM internal.agent_sessions AS s
            JOIN internal.worker_agents AS w ON w.worker_agent_id = s.worker_agent_id
            WHERE s.session_id = @session_id;
        UPDATE internal.operations
        SET status = 2, worker_agent_id = @worker_agent_id, machine_name = @machine_name
        WHERE operation_id = @operation_id AND status = 5;
        IF @@ROWCOUNT = 0
            CONTINUE;

        INSERT internal.claims (operation_id, session_id, last_batch, revoked) VALUES (@operation_id, @session_id, 0, 0);
        INSERT internal.running (operation_id, session_id, claim_number, parent_id, is_deployment)
        VALUES (@operation_id, @session_id, @claim_number, @parent_id, @is_deployment);
        INSERT internal.operation_os_sys_info (
            operation_id, total_physical_memory_kb, available_physical_memory_kb, total_page_file_kb,
            available_page_file_kb, cpu_count
        )
        SELECT @operation_id, total_memory_kb, available_memory_kb, total_page_file_kb, available_page_file_kb, cpu_count
        FROM internal.agent_sessions
        WHERE session_id = @session_id;
        SET @slots -= 1;
    END;
    COMMIT TRANSACTION;

    INSERT @claimed (operation_id, parent_id)
    SELECT operation_id, parent_id FROM internal.running WHERE session_id = @session_id AND claim_number = @claim_number;

    -- Each result starts from the claimed ids, and seeks: a scan would meet the rows of callers' open transactions.
    SELECT
        c.operation_id, o.operation_type, COALESCE(e.folder_name, v.folder_name, d.folder_name) AS folder_name,
        COALESCE(e.project_name, v.project_name, d.project_name) AS project_name, e.package_name,
        COALESCE(e.project_lsn, v.project_lsn) AS version, COALESCE(e.executed_as_name, o.caller_name) AS user_name,
        c.parent_id, DATEPART(tzoffset, SYSDATETIMEOFFSET()) AS offset_minutes,
        ISNULL(CAST(level.parameter_value AS int), 1) AS logging_level, customized.events_value, customized.profile_value
    FROM @claimed AS c
    LEFT JOIN internal.operations AS o ON o.operation_id = c.operation_id
    LEFT JOIN internal.executions AS e ON e.execution_id = c.operation_id
    LEFT JOIN internal.validations AS v ON v.validation_id = c.operation_id
    LEFT JOIN internal.deployments AS d ON d.operation_id = c.operation_id
    LEFT JOIN internal.execution_parameter_values AS level
        ON level.execution_id = c.operation_id AND level.object_type = 50 AND level.parameter_name = N'LOGGING_LEVEL'
    LEFT JOIN internal.execution_parameter_values AS level_name
        ON level_name.execution_id = c.operation_id AND level_name.object_type = 50
        AND level_name.parameter_name = N'CUSTOMIZED_LOGGING_LEVEL'
    LEFT JOIN internal.customized_logging_levels AS customized
        ON customized.name = CAST(level_name.parameter_value AS nvarchar(128)) COLLATE SQL_Latin1_General_CP1_CI_AS
    ORDER BY o.start_time, c.operation_id
    OPTION (LOOP JOIN);

    SELECT
        p.execution_id, p.execution_parameter_id, p.object_type, p.parameter_name, p.parameter_data_type,
        p.parameter_value, p.sensitive, IIF(r.execution_id IS NULL, 0, 1) AS untrusted, r.value AS replaced_value
    FROM internal.execution_parameter_values AS p
    LEFT JOIN internal.replaced_values AS r
        ON r.execution_id = p.execution_id AND r.execution_parameter_id = p.execution_parameter_id
    WHERE p.execution_id IN (SELECT operation_id FROM @claimed) AND p.object_type <> 50 AND p.value_set = 1
    ORDER BY p.execution_id, p.execution_parameter_id
    OPTION (LOOP JOIN);

    SELECT execution_id, property_id, property_path, property_value, sensitive
    FROM internal.execution_property_override_values
    WHERE execution_id IN (SELECT operation_id FROM @claimed)
    ORDER BY execution_id, property_id
    OPTION (LOOP JOIN);

    SELECT execution_id, package_path, dataflow_task_guid, dataflow_path_id_string, filename, max_rows
    FROM internal.execution_data_taps
    WHERE execution_id IN (SELECT operation_id FROM @claimed)
    ORDER BY execution_id, data_tap_id
    OPTION (LOOP JOIN);
END;
GO
GRANT EXECUTE ON ssis_queue.claim TO ssis_agent;
