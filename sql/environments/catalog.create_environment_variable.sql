-- Creates a variable in an environment.
CREATE OR ALTER PROCEDURE catalog.create_environment_variable
    @folder_name sysname,
    @environment_name nvarchar(128),
    @variable_name nvarchar(128),
    @data_type nvarchar(128),
    @sensitive bit,
    @value sql_variant,
    @description nvarchar(1024) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL OR @variable_name IS NULL OR @data_type IS NULL
        OR @sensitive IS NULL OR @value IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF internal.is_valid_name(@variable_name) = 0
    BEGIN
        EXEC internal.reject 27180, @variable_name;
        RETURN 1;
    END;
    DECLARE @type nvarchar(128) = (
        SELECT MIN(ssis_data_type) FROM internal.data_type_mapping WHERE ssis_data_type = @data_type
    );
    IF @type IS NULL
    BEGIN
        EXEC internal.reject 27159, @data_type;
        RETURN 1;
    END;

    DECLARE @environment_id bigint, @plain sql_variant, @sealed varbinary(max), @base_type nvarchar(128);
    EXEC internal.find_environment @folder_name, @environment_name, 2, @environment_id OUTPUT;
    IF EXISTS (
        SELECT 1 FROM internal.environment_variables WHERE environment_id = @environment_id AND name = @variable_name
    )
        EXEC internal.fail 27173, @variable_name;
    EXEC internal.prepare_value @type, @sensitive, @value, @plain OUTPUT, @sealed OUTPUT, @base_type OUTPUT;

    INSERT internal.environment_variables (
        environment_id, name, description, type, sensitive, value, sensitive_value, base_data_type
    )
    VALUES (@environment_id, @variable_name, @description, @type, @sensitive, @plain, @sealed, @base_type);
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.create_environment_variable TO public;
