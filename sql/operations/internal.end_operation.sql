-- Gives an operation its final status, unless it has one. Runs inside a transaction.
CREATE OR ALTER PROCEDURE internal.end_operation
    @operation_id bigint,
    @status int,
    @reason nvarchar(max) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @operation_type smallint;
    DELETE FROM internal.running WHERE operation_id = @operation_id;
    UPDATE internal.operations
    SET status = @status, end_time = @now
    WHERE operation_id = @operation_id AND status IN (1, 2, 5, 8);
    IF @@ROWCOUNT = 0
        RETURN;

    IF @reason IS NOT NULL
        EXEC internal.add_message @operation_id, 120, @reason;
    SELECT @operation_type = operation_type FROM internal.operations WHERE operation_id = @operation_id;
    IF @operation_type = 200
        DELETE FROM internal.execution_counters WHERE execution_id = @operation_id;
    ELSE IF @operation_type IN (101, 102)
        DELETE FROM internal.deployments WHERE operation_id = @operation_id;
    ELSE
    BEGIN
        DELETE FROM internal.validation_values WHERE operation_id = @operation_id;
        UPDATE internal.extended_operation_info
        SET status = @status, end_time = @now
        WHERE operation_id = @operation_id AND end_time IS NULL;
    END;
END;
