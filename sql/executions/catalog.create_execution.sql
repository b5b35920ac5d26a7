-- Creates an execution of the project's current version, with a copy of every parameter value as it is now.
CREATE OR ALTER PROCEDURE catalog.create_execution
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @reference_id bigint = NULL,
    @use32bitruntime bit = 0,
    @runinscaleout bit = NULL,
    @useanyworker bit = 1,
    @execution_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @folder_name IS NULL OR @project_name IS NULL OR @package_name IS NULL OR @use32bitruntime IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @project_id bigint, @version bigint, @environment_id bigint, @id bigint;
    DECLARE @error int, @first nvarchar(600), @second nvarchar(600);
    EXEC internal.resolve_package @folder_name, @project_name, @package_name, @reference_id, 1,
        @project_id OUTPUT, @version OUTPUT, @environment_id OUTPUT, @error OUTPUT, @first OUTPUT, @second OUTPUT;
    IF @error IS NOT NULL
    BEGIN
        EXEC internal.log_operation 200, 20, @project_id, @project_name, 4;
        EXEC internal.fail @error, @first, @second;
    END;

    -- A plain variable may feed a sensitive parameter. Secrets are copied as they are, so only this opens the key.
    DECLARE @sealed_values TABLE (parameter_id bigint PRIMARY KEY, sealed varbinary(max) NOT NULL);
    DECLARE @parameter_id bigint = 0, @text nvarchar(max), @sealed varbinary(max);
    WHILE @environment_id IS NOT NULL
    BEGIN
        SELECT TOP (1) @parameter_id = parameter_id, @text = internal.value_text(value)
        FROM internal.resolved_parameters(@version, @package_name, @environment_id)
        WHERE needs_sealing = 1 AND parameter_id > @parameter_id
        ORDER BY parameter_id;
        IF @@ROWCOUNT = 0
            BREAK;
        EXEC internal.encrypt @text, @sealed OUTPUT;
        INSERT @sealed_values (parameter_id, sealed) VALUES (@parameter_id, @sealed);
    END;

    DECLARE @level int, @level_name nvarchar(256);
    SELECT
        @level = CAST(MAX(IIF(property_name = N'SERVER_LOGGING_LEVEL', property_value, N'')) AS int),
        @level_name = MAX(IIF(property_name = N'SERVER_CUSTOMIZED_LOGGING_LEVEL', property_value, N'')),
        @runinscaleout = ISNULL(
            @runinscaleout, CAST(MAX(IIF(property_name = N'DEFAULT_EXECUTION_MODE', property_value, N'')) AS bit)
        )
    FROM internal.settings;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.begin_operation 200, 20, @project_id, @project_name, 1, @id OUTPUT;
    INSERT internal.executions (
        execution_id, folder_name, project_name, package_name, project_lsn, executed_as_sid, executed_as_name,
        use32bitruntime
    )
    VALUES (
        @id, @folder_name, @project_name, @package_name, @version, internal.caller_sid(), ISNULL(SUSER_SNAME(), USER_NAME()),
        @use32bitruntime
    );
    IF @reference_id IS NOT NULL
        UPDATE e
        SET reference_id = r.reference_id, reference_type = r.reference_type,
            environment_folder_name = r.environment_folder_name, environment_name = r.environment_name
        FROM internal.executions AS e
        CROSS JOIN internal.environment_references AS r
        WHERE e.execution_id = @id AND r.reference_id = @reference_id;
    IF @runinscaleout = 1
        INSERT internal.scale_out_executions (execution_id, any_worker) VALUES (@id, ISNULL(@useanyworker, 1));

    INSERT internal.execution_parameter_values (
        execution_id, object_type, parameter_data_type, parameter_name, parameter_value, sensitive_parameter_value,
        base_data_type, sensitive, required, value_set, runtime_override
    )
    SELECT
        @id, p.object_type, p.parameter_data_type, p.parameter_name,
        CASE
            WHEN p.sensitive = 1 OR p.is_unresolved = 1 THEN NULL
            WHEN p.value_set = 1 THEN p.value
            WHEN p.required = 0 THEN p.design_default_value
        END,
        ISNULL(s.sealed, p.sensitive_value), p.base_data_type, p.sensitive, p.required, p.value_set, 0
    FROM internal.resolved_parameters(@version, @package_name, @environment_id) AS p
    LEFT JOIN @sealed_values AS s ON s.parameter_id = p.parameter_id
    ORDER BY p.parameter_id;
    IF @@ROWCOUNT > 0
        INSERT internal.unresolved_parameters (execution_id, object_type, parameter_name, variable_name)
        SELECT @id, object_type, parameter_name, variable_name
        FROM internal.resolved_parameters(@version, @package_name, @environment_id)
        WHERE is_unresolved = 1;

    DECLARE @false sql_variant = CAST(0 AS bit), @level_value sql_variant = @level, @no_code sql_variant = N'0';
    INSERT internal.execution_parameter_values (
        execution_id, object_type, parameter_data_type, parameter_name, parameter_value, base_data_type,
        sensitive, required, value_set, runtime_override
    )
    VALUES
        (@id, 50, N'Boolean', N'DUMP_ON_ERROR', @false, N'bit', 0, 0, 1, 0),
        (@id, 50, N'Boolean', N'DUMP_ON_EVENT', @false, N'bit', 0, 0, 1, 0),
        (@id, 50, N'String', N'DUMP_EVENT_CODE', @no_code, N'nvarchar', 0, 0, 1, 0),
        (@id, 50, N'Int32', N'LOGGING_LEVEL', @level_value, N'int', 0, 0, 1, 0),
        (@id, 50, N'String', N'CALLER_INFO', NULL, NULL, 0, 0, 1, 0),
        (@id, 50, N'Boolean', N'SYNCHRONIZED', @false, N'bit', 0, 0, 1, 0);
    IF @level = 100
        EXEC internal.add_level_name @id, @level_name;
    COMMIT TRANSACTION;

    SET @execution_id = @id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.create_execution TO public;
