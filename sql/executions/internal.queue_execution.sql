-- Checks that an execution can run, and queues it. A refusal leaves its status as it was.
CREATE OR ALTER PROCEDURE internal.queue_execution
    @execution_id bigint,
    @synchronized bit OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @project_id bigint, @project_name nvarchar(128), @is_current bit, @any_worker bit, @queued int;
    DECLARE @name nvarchar(256), @variable_name nvarchar(128), @required bit;
    EXEC internal.find_unstarted_execution @execution_id, 27121, @project_id OUTPUT;
    SELECT
        @project_name = e.project_name, @is_current = IIF(p.object_version_lsn = e.project_lsn, 1, 0),
        @any_worker = ISNULL(s.any_worker, 1), @synchronized = IIF(CAST(v.parameter_value AS bigint) <> 0, 1, 0)
    FROM internal.executions AS e
    LEFT JOIN internal.projects AS p ON p.project_id = @project_id
    LEFT JOIN internal.scale_out_executions AS s ON s.execution_id = @execution_id
    LEFT JOIN internal.execution_parameter_values AS v
        ON v.execution_id = @execution_id AND v.object_type = 50 AND v.parameter_name = N'SYNCHRONIZED'
    WHERE e.execution_id = @execution_id;
    IF internal.may(2, @project_id, 3) = 0
        EXEC internal.fail 27178, @project_name;
    IF @is_current = 0
        EXEC internal.fail 27150, @execution_id;

    SELECT TOP (1) @name = v.parameter_name, @required = v.required, @variable_name = u.variable_name
    FROM internal.execution_parameter_values AS v
    LEFT JOIN internal.unresolved_parameters AS u
        ON u.execution_id = @execution_id AND u.object_type = v.object_type
        AND u.parameter_name = v.parameter_name COLLATE SQL_Latin1_General_CP1_CS_AS
    WHERE v.execution_id = @execution_id AND v.value_set = 0 AND (v.required = 1 OR u.variable_name IS NOT NULL)
    ORDER BY v.required DESC, v.execution_parameter_id;
    IF @required = 1
        EXEC internal.fail 27184, @name;
    IF @required = 0
        EXEC internal.refuse
            N'The parameter ''{1}'' is bound to the environment variable ''{2}'', which this execution does not have. Create it with a reference to an environment that has the variable, or set a value.',
            @name, @variable_name;

    SELECT @name = CAST(parameter_value AS nvarchar(256))
    FROM internal.execution_parameter_values
    WHERE execution_id = @execution_id AND object_type = 50 AND parameter_name = N'CUSTOMIZED_LOGGING_LEVEL';
    IF @name IS NOT NULL
        IF NOT EXISTS (SELECT 1 FROM internal.customized_logging_levels WHERE name = @name)
            EXEC internal.fail 27237, @name;
    IF @any_worker = 0
        IF NOT EXISTS (SELECT 1 FROM internal.execution_workers WHERE execution_id = @execution_id)
            EXEC internal.refuse N'Execution {1} may not use any worker. Name one with catalog.add_execution_worker.', @execution_id;
    IF @synchronized = 1
        EXEC internal.require_no_transaction N'A start with SYNCHRONIZED = 1';

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.operations
    SET status = 5, start_time = SYSDATETIMEOFFSET(), executed_count = 1,
        server_name = CAST(SERVERPROPERTY('ServerName') AS nvarchar(128))
    WHERE operation_id = @execution_id AND status = 1;
    SET @queued = @@ROWCOUNT;
    IF @queued = 1
        EXEC internal.enqueue @execution_id, 0, @any_worker;
    COMMIT TRANSACTION;
    SET XACT_ABORT OFF;
    IF @queued = 0
        EXEC internal.fail 27121, @execution_id;
END;
