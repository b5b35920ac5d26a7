-- Changes a variable's value.
CREATE OR ALTER PROCEDURE catalog.set_environment_variable_value
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @variable_name nvarchar(128),
    @value sql_variant
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL OR @variable_name IS NULL OR @value IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @variable_id bigint, @data_type nvarchar(128), @sensitive bit;
    EXEC internal.find_variable
        @folder_name, @environment_name, @variable_name, @variable_id OUTPUT, @data_type OUTPUT, @sensitive OUTPUT;
    EXEC internal.store_variable @variable_id, @data_type, @sensitive, @value;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_environment_variable_value TO public;
