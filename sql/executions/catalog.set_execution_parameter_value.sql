-- Sets a project (20), package (30) or system (50) parameter for one execution.
CREATE OR ALTER PROCEDURE catalog.set_execution_parameter_value
    @execution_id bigint,
    @object_type smallint,
    @parameter_name nvarchar(128),
    @parameter_value sql_variant
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @execution_id IS NULL OR @object_type IS NULL OR @parameter_name IS NULL OR @parameter_value IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @object_type NOT IN (20, 30, 50)
    BEGIN
        EXEC internal.reject 27101, N'object_type', N'Use 20 project, 30 package or 50 system.';
        RETURN 1;
    END;
    IF @execution_id <= 0
    BEGIN
        EXEC internal.reject 27101, N'execution_id';
        RETURN 1;
    END;

    DECLARE @project_id bigint, @id bigint, @name nvarchar(128), @data_type nvarchar(128), @sensitive bit, @untrusted bit = 0;
    DECLARE @plain sql_variant, @sealed varbinary(max), @base_type nvarchar(128), @level int, @level_name nvarchar(256);
    EXEC internal.find_unstarted_execution @execution_id, 27224, @project_id OUTPUT;
    -- The checks below take the stored name: a collation finds other spellings equal, such as one in wide letters.
    SELECT @id = execution_parameter_id, @name = parameter_name, @data_type = parameter_data_type, @sensitive = sensitive
    FROM internal.execution_parameter_values
    WHERE execution_id = @execution_id AND object_type = @object_type
        AND parameter_name = @parameter_name COLLATE SQL_Latin1_General_CP1_CS_AS;
    IF @id IS NULL
        EXEC internal.fail 27176, @parameter_name;

    IF @object_type <> 50
        SET @untrusted = IIF(internal.may(2, @project_id, 2) = 1, 0, 1);
    IF @untrusted = 1 AND @name LIKE N'CM.%'
        EXEC internal.refuse
            N'Setting {1} changes a connection, which takes the permission MODIFY on the project.', @name;
    EXEC internal.prepare_value @data_type, @sensitive, @parameter_value, @plain OUTPUT, @sealed OUTPUT, @base_type OUTPUT;

    IF @object_type = 50 AND @name = N'LOGGING_LEVEL'
    BEGIN
        SET @level = CAST(@parameter_value AS int);
        IF @level NOT IN (0, 1, 2, 3, 4, 100)
            EXEC internal.fail 27217, @level;
    END;
    ELSE IF @object_type = 50 AND @name = N'CUSTOMIZED_LOGGING_LEVEL'
    BEGIN
        SET @level_name = CAST(@parameter_value AS nvarchar(256));
        IF NOT EXISTS (SELECT 1 FROM internal.customized_logging_levels WHERE name = @level_name)
            EXEC internal.fail 27237, @level_name;
    END;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    -- The agent needs the stored value, to keep a stored secret from following an address that this caller changed.
    IF @untrusted = 1
        INSERT internal.replaced_values (execution_id, execution_parameter_id, value, sensitive_value)
        SELECT @execution_id, @id, IIF(value_set = 1, parameter_value, NULL), sensitive_parameter_value
        FROM internal.execution_parameter_values
        WHERE execution_id = @execution_id AND execution_parameter_id = @id AND NOT EXISTS (
            SELECT 1 FROM internal.replaced_values WHERE execution_id = @execution_id AND execution_parameter_id = @id
        );
    UPDATE internal.execution_parameter_values
    SET parameter_value = @plain, sensitive_parameter_value = @sealed, base_data_type = @base_type,
        value_set = 1, runtime_override = 1
    WHERE execution_id = @execution_id AND execution_parameter_id = @id;

    IF @level = 100
    BEGIN
        SELECT @level_name = property_value FROM internal.settings WHERE property_name = N'SERVER_CUSTOMIZED_LOGGING_LEVEL';
        EXEC internal.add_level_name @execution_id, @level_name;
    END;
    ELSE IF @level IS NOT NULL
        DELETE FROM internal.execution_parameter_values
        WHERE execution_id = @execution_id AND object_type = 50 AND parameter_name = N'CUSTOMIZED_LOGGING_LEVEL';
    ELSE IF @object_type = 50 AND @name IN (N'DUMP_ON_ERROR', N'DUMP_ON_EVENT')
        IF CAST(@parameter_value AS bigint) <> 0
            EXEC internal.add_message @execution_id, 110,
                N'No dump file will be written. catalog.event_message_context holds the state at each error.';
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_execution_parameter_value TO public;
