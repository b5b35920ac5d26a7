-- If an agent is free, waits up to a second for it to take an operation: pollers mistake pending for finished.
CREATE OR ALTER PROCEDURE internal.wait_for_claim
    @operation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetime2 = SYSUTCDATETIME(), @pause_ms int = 3;
    DECLARE @until datetime2 = DATEADD(millisecond, 900, @now);
    DECLARE @workers int = (
        SELECT ISNULL(SUM(workers), 0) FROM internal.live_agents
        WHERE accepting = 1 AND last_seen > DATEADD(millisecond, -lease_ms, @now)
    );
    DECLARE @ahead int = (SELECT COUNT(*) FROM internal.running WITH (NOLOCK) WHERE operation_id <> @operation_id) + (
        SELECT COUNT(*)
        FROM (
            SELECT TOP (@workers) position FROM internal.queue WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
            WHERE operation_id <> @operation_id AND any_worker = 1
        ) AS queued
    );
    IF @ahead >= @workers
        RETURN;

    WHILE SYSUTCDATETIME() < @until
        AND EXISTS (SELECT 1 FROM internal.operations WHERE operation_id = @operation_id AND status = 5)
    BEGIN
        EXEC internal.pause @pause_ms;
        IF @pause_ms < 50
            SET @pause_ms += 2;
    END;
END;
