-- Stores a numbered batch of an operation's log, and with @status ends the operation. A repeat stores nothing.
-- Returns whether the agent still held the operation.
CREATE OR ALTER PROCEDURE ssis_queue.write_batch
    @session_id uniqueidentifier,
    @operation_id bigint,
    @number int,
    @messages nvarchar(max) = NULL,
    @events nvarchar(max) = NULL,
    @context nvarchar(max) = NULL,
    @statistics nvarchar(max) = NULL,
    @phases nvarchar(max) = NULL,
    @rows_sent nvarchar(max) = NULL,
    @path_totals nvarchar(max) = NULL,
    @counters nvarchar(max) = NULL,
    @process_id int = NULL,
    @status int = NULL,
    @reason nvarchar(max) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @is_new int, @revoked bit;
    IF @status NOT IN (3, 4, 6, 7)
        EXEC internal.refuse N'{1} is not a final status.', @status;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.claims
    SET last_batch = @number
    WHERE operation_id = @operation_id AND session_id = @session_id AND last_batch < @number;
    SET @is_new = @@ROWCOUNT;
    SET @revoked = (SELECT revoked FROM internal.claims WHERE operation_id = @operation_id AND session_id = @session_id);

    IF @is_new = 1
    BEGIN
        IF @messages IS NOT NULL
            EXEC internal.write_events @operation_id, @messages, @events, @context;
        IF @statistics IS NOT NULL
            EXEC internal.write_statistics @operation_id, @statistics;
        IF @phases IS NOT NULL OR @rows_sent IS NOT NULL OR @path_totals IS NOT NULL
            EXEC internal.write_data_flow @operation_id, @phases, @rows_sent, @path_totals;
        IF @counters IS NOT NULL AND @status IS NULL AND @revoked = 0
        BEGIN
            DELETE FROM internal.execution_counters WHERE execution_id = @operation_id;
            INSERT internal.execution_counters (execution_id, counter_name, counter_value)
            SELECT @operation_id, j.name, j.value FROM OPENJSON(@counters) WITH (name nvarchar(128), value bigint) AS j;
        END;
        IF @process_id IS NOT NULL
            UPDATE internal.operations SET process_id = @process_id WHERE operation_id = @operation_id;

        IF @status IS NOT NULL AND @revoked = 0
            EXEC internal.end_operation @operation_id, @status, @reason;
        ELSE IF @status IS NOT NULL
        BEGIN
            SET @reason = RTRIM(CONCAT(
                N'The agent came back after its lease had run out, and reports that the run ',
                CHOOSE(@status - 2, N'was canceled', N'failed', NULL, N'ended unexpectedly', N'succeeded'),
                N' (status ', @status, N'). The recorded status stays. ', @reason
            ));
            EXEC internal.add_message @operation_id, 110, @reason;
        END;
    END;
    COMMIT TRANSACTION;
    SELECT IIF(@revoked = 0, 1, 0) AS held;
END;
GO
GRANT EXECUTE ON ssis_queue.write_batch TO ssis_agent;
