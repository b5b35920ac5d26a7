-- The sensitive values of an execution that the agent holds, as text.
CREATE OR ALTER PROCEDURE ssis_queue.read_secrets
    @session_id uniqueidentifier,
    @operation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_claim @session_id, @operation_id;
    DECLARE @secrets TABLE (n int IDENTITY(1, 1) PRIMARY KEY, id bigint, place varchar(8), sealed varbinary(max));
    DECLARE @opened TABLE (id bigint, place varchar(8), secret nvarchar(max));
    DECLARE @n int, @sealed varbinary(max), @secret nvarchar(max);

    INSERT @secrets (id, place, sealed)
    SELECT execution_parameter_id, 'value', sensitive_parameter_value FROM internal.execution_parameter_values
    WHERE execution_id = @operation_id AND sensitive_parameter_value IS NOT NULL
    UNION ALL
    SELECT execution_parameter_id, 'replaced', sensitive_value FROM internal.replaced_values
    WHERE execution_id = @operation_id AND sensitive_value IS NOT NULL
    UNION ALL
    SELECT property_id, 'override', sensitive_property_value FROM internal.execution_property_override_values
    WHERE execution_id = @operation_id AND sensitive = 1;

    SET @n = (SELECT MIN(n) FROM @secrets);
    WHILE @n IS NOT NULL
    BEGIN
        SELECT @sealed = sealed FROM @secrets WHERE n = @n;
        EXEC internal.decrypt @sealed, @secret OUTPUT;
        INSERT @opened (id, place, secret) SELECT id, place, @secret FROM @secrets WHERE n = @n;
        SET @n = (SELECT MIN(n) FROM @secrets WHERE n > @n);
    END;
    SELECT id, place, secret FROM @opened;
END;
GO
GRANT EXECUTE ON ssis_queue.read_secrets TO ssis_agent;
