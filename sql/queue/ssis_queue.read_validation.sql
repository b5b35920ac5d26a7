-- The packages that a validation still has to try, and the values for each, secrets opened.
CREATE OR ALTER PROCEDURE ssis_queue.read_validation
    @session_id uniqueidentifier,
    @operation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_claim @session_id, @operation_id;
    DECLARE @opened TABLE (value_id bigint PRIMARY KEY, secret nvarchar(4000));
    DECLARE @value_id bigint = 0, @sealed varbinary(max), @secret nvarchar(max);
    WHILE 1 = 1
    BEGIN
        SELECT TOP (1) @value_id = value_id, @sealed = sensitive_value
        FROM internal.validation_values
        WHERE operation_id = @operation_id AND value_id > @value_id AND sensitive_value IS NOT NULL
        ORDER BY value_id;
        IF @@ROWCOUNT = 0
            BREAK;
        EXEC internal.decrypt @sealed, @secret OUTPUT;
        INSERT @opened (value_id, secret) VALUES (@value_id, @secret);
    END;

    SELECT info_id, object_name
    FROM internal.extended_operation_info
    WHERE operation_id = @operation_id AND end_time IS NULL
    ORDER BY info_id;

    SELECT v.info_id, v.object_type, v.parameter_name, v.data_type, ISNULL(v.value, opened.secret) AS value, v.sensitive
    FROM internal.validation_values AS v
    LEFT JOIN @opened AS opened ON opened.value_id = v.value_id
    WHERE v.operation_id = @operation_id
    ORDER BY v.value_id;
END;
GO
GRANT EXECUTE ON ssis_queue.read_validation TO ssis_agent;
