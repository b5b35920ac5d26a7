-- Cancels a queued execution or validation, or asks the agent that runs it to stop it. Does not wait.
CREATE OR ALTER PROCEDURE catalog.stop_operation
    @operation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @operation_id IS NULL
    BEGIN
        EXEC internal.reject 27100, N'operation_id';
        RETURN 1;
    END;

    DECLARE @type smallint, @object_id bigint, @object_name nvarchar(260), @status int, @error int, @dequeued int;
    SELECT @type = operation_type, @object_id = object_id, @object_name = object_name
    FROM internal.operations
    WHERE operation_id = @operation_id;
    IF @type IS NULL OR internal.may(4, @operation_id, 1) = 0 OR internal.may(4, @operation_id, 2) = 0
        SELECT @error = 27143, @object_id = NULL, @object_name = NULL;
    ELSE IF @type NOT IN (200, 300, 301)
        SET @error = 27124;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    IF @error IS NULL
    BEGIN
        EXEC @dequeued = internal.dequeue @operation_id;
        UPDATE internal.operations
        SET status = 8, stopped_by_sid = internal.caller_sid(), stopped_by_name = ISNULL(SUSER_SNAME(), USER_NAME())
        WHERE operation_id = @operation_id AND status = IIF(@dequeued = 1, 5, 2);
        IF @@ROWCOUNT = 0
            SELECT @error = IIF(status = 8, 27126, 27124) FROM internal.operations WHERE operation_id = @operation_id;
        ELSE IF @dequeued = 1
            EXEC internal.end_operation @operation_id, 3;
    END;
    SET @status = IIF(@error IS NULL, 7, 4);
    EXEC internal.log_operation 202, 20, @object_id, @object_name, @status;
    COMMIT TRANSACTION;
    SET XACT_ABORT OFF;

    IF @error IS NOT NULL
        EXEC internal.fail @error, @operation_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.stop_operation TO public;
