-- Waits until there is something to claim. It claims nothing, because the agent may have died while it waited.
CREATE OR ALTER PROCEDURE ssis_queue.wait_for_work
    @session_id uniqueidentifier,
    @slots int,
    @wait_ms int,
    @look_ms int
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetime2 = SYSUTCDATETIME(), @found bit = 0;
    DECLARE @until datetime2 = DATEADD(millisecond, @wait_ms, @now);

    WHILE 1 = 1
    BEGIN
        IF EXISTS (SELECT 1 FROM internal.queue WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK))
            IF EXISTS (SELECT 1 FROM internal.claimable_work(@session_id, @slots, @now))
                SET @found = 1;
        IF @found = 1 OR @now >= @until
            BREAK;
        EXEC internal.pause @look_ms;
        SET @now = SYSUTCDATETIME();
    END;
    SELECT @found AS found;
END;
GO
GRANT EXECUTE ON ssis_queue.wait_for_work TO ssis_agent;
