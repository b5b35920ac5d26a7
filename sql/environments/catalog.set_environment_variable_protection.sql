-- Seals a variable's value, or opens it for all who may read the environment.
CREATE OR ALTER PROCEDURE catalog.set_environment_variable_protection
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @variable_name nvarchar(128),
    @sensitive bit
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL OR @variable_name IS NULL OR @sensitive IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @variable_id bigint, @data_type nvarchar(128), @was_sensitive bit, @text nvarchar(max), @value sql_variant;
    EXEC internal.find_variable
        @folder_name, @environment_name, @variable_name, @variable_id OUTPUT, @data_type OUTPUT, @was_sensitive OUTPUT;
    IF @sensitive = @was_sensitive
        RETURN 0;

    EXEC internal.variable_text @variable_id, @text OUTPUT;
    -- A value is stored as it was passed: a Boolean may be 2, and a Decimal a float.
    SET @value = ISNULL(
        internal.value_from_text(@text, @data_type),
        ISNULL(internal.value_from_text(@text, N'Int64'), internal.value_from_text(@text, N'Double'))
    );
    EXEC internal.store_variable @variable_id, @data_type, @sensitive, @value;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_environment_variable_protection TO public;
