-- A variable's value as text, opened if it is sealed.
CREATE OR ALTER PROCEDURE internal.variable_text
    @variable_id bigint,
    @text nvarchar(max) OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @sealed varbinary(max);
    SELECT @text = internal.value_text(value), @sealed = sensitive_value
    FROM internal.environment_variables
    WHERE variable_id = @variable_id;
    IF @sealed IS NOT NULL
        EXEC internal.decrypt @sealed, @text OUTPUT;
END;
