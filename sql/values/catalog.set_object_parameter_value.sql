-- Gives a parameter a server value (V), or binds it to the environment variable that the value names (R).
CREATE OR ALTER PROCEDURE catalog.set_object_parameter_value
    @object_type smallint,
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @parameter_name nvarchar(128),
    @parameter_value sql_variant,
    @object_name nvarchar(260) = NULL,
    @value_type char(1) = 'V'
AS
BEGIN
    SET NOCOUNT ON;
    IF @object_type IS NULL OR @folder_name IS NULL OR @project_name IS NULL OR @parameter_name IS NULL
        OR @parameter_value IS NULL OR @value_type IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @object_type NOT IN (20, 30)
    BEGIN
        EXEC internal.reject 27101, N'object_type', N'Use 20 for the project or 30 for a package.';
        RETURN 1;
    END;
    IF @object_type = 30 AND @object_name IS NULL
    BEGIN
        EXEC internal.reject 27100, N'object_name';
        RETURN 1;
    END;
    SET @value_type = UPPER(@value_type);
    IF @value_type NOT IN ('V', 'R')
    BEGIN
        EXEC internal.reject 27101, N'value_type', N'Use V for a value or R for an environment variable.';
        RETURN 1;
    END;

    DECLARE @parameter_id bigint, @project_id bigint, @data_type nvarchar(128), @sensitive bit;
    DECLARE @plain sql_variant, @sealed varbinary(max), @base_type nvarchar(128), @variable_name nvarchar(128);
    EXEC internal.find_parameter
        @folder_name, @project_name, @object_type, @object_name, @parameter_name, @parameter_id OUTPUT;
    SELECT @project_id = project_id, @data_type = parameter_data_type, @sensitive = sensitive
    FROM internal.object_parameters
    WHERE parameter_id = @parameter_id;

    IF @value_type = 'V'
        EXEC internal.prepare_value @data_type, @sensitive, @parameter_value, @plain OUTPUT, @sealed OUTPUT, @base_type OUTPUT;
    ELSE
    BEGIN
        SET @variable_name = CAST(@parameter_value AS nvarchar(128));
        IF EXISTS (
            SELECT 1
            FROM internal.resolved_references AS r
            JOIN catalog.environment_variables AS v ON v.environment_id = r.environment_id
            WHERE r.project_id = @project_id AND v.name = @variable_name AND v.type <> @data_type
        )
            RAISERROR (N'Warning 27148: the variable ''%s'' is not of the type %s.', 10, 1, @variable_name, @data_type);
    END;

    UPDATE internal.object_parameters
    SET default_value = @plain, sensitive_default_value = @sealed, base_data_type = @base_type,
        value_type = @value_type, value_set = 1, referenced_variable_name = @variable_name
    WHERE parameter_id = @parameter_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_object_parameter_value TO public;
