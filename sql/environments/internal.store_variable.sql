-- Gives a variable its type, protection and value.
CREATE OR ALTER PROCEDURE internal.store_variable
    @variable_id bigint,
    @data_type nvarchar(128),
    @sensitive bit,
    @value sql_variant
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @plain sql_variant, @sealed varbinary(max), @base_type nvarchar(128);
    EXEC internal.prepare_value @data_type, @sensitive, @value, @plain OUTPUT, @sealed OUTPUT, @base_type OUTPUT;
    UPDATE internal.environment_variables
    SET type = @data_type, sensitive = @sensitive, value = @plain, sensitive_value = @sealed, base_data_type = @base_type
    WHERE variable_id = @variable_id;
END;
