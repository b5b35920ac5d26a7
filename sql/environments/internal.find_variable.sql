-- Finds a variable that the caller may change.
CREATE OR ALTER PROCEDURE internal.find_variable
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @variable_name nvarchar(128),
    @variable_id bigint OUTPUT,
    @data_type nvarchar(128) = NULL OUTPUT,
    @sensitive bit = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @environment_id bigint;
    EXEC internal.find_environment @folder_name, @environment_name, 2, @environment_id OUTPUT;
    SELECT @variable_id = variable_id, @data_type = type, @sensitive = sensitive
    FROM internal.environment_variables
    WHERE environment_id = @environment_id AND name = @variable_name;
    IF @variable_id IS NULL
        EXEC internal.fail 27183, @variable_name;
END;
