-- Waits until an operation has ended or the time is up. It watches the leases itself, so it returns even if every
-- agent has died; and if none is there to take the operation it raises, and with @fail_unserved fails that too.
CREATE OR ALTER PROCEDURE internal.wait_for_operation
    @operation_id bigint,
    @timeout_ms bigint,
    @status int OUTPUT,
    @fail_unserved bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @started datetime2 = SYSUTCDATETIME(), @now datetime2, @pause_ms int = 4, @dequeued int;
    DECLARE @watching_since datetime2 = @started, @checked datetime2 = @started, @served datetime2 = @started;
    DECLARE @no_agent nvarchar(400) =
        N'No agent is running that may take this operation. Start one with `ssisdb agent`, or enable one in catalog.worker_agents.';

    WHILE 1 = 1
    BEGIN
        -- Each pause is a fifth of the time waited so far: quick runs return quickly, and long ones cost little.
        EXEC internal.pause @pause_ms;
        IF @pause_ms < 250
            SET @pause_ms += 1 + @pause_ms / 5;
        SET @status = (SELECT status FROM internal.operations WHERE operation_id = @operation_id);
        SET @now = SYSUTCDATETIME();
        IF ISNULL(@status, 0) NOT IN (2, 5, 8) OR DATEDIFF_BIG(millisecond, @started, @now) >= @timeout_ms
            RETURN;
        IF @now < DATEADD(millisecond, 500, @checked)
            CONTINUE;

        IF @now > DATEADD(second, 2, @checked)
            SELECT @watching_since = @now, @served = @now;
        SET @checked = @now;
        EXEC internal.expire_agents @watching_since, @now;

        IF @status <> 5 OR EXISTS (
            SELECT 1
            FROM internal.queue AS q
            CROSS JOIN internal.live_agents AS agent
            WHERE q.operation_id = @operation_id
                AND (agent.accepting = 1 OR q.parent_id IS NOT NULL)
                AND (q.any_worker = 1 OR EXISTS (
                    SELECT 1 FROM internal.execution_workers AS chosen
                    WHERE chosen.execution_id = @operation_id AND chosen.worker_agent_id = agent.worker_agent_id
                ))
        )
            SET @served = @now;
        -- An agent that is just starting gets three seconds.
        ELSE IF @now > DATEADD(second, 3, @served)
        BEGIN
            IF @fail_unserved = 0
                EXEC internal.refuse @no_agent;
            SET XACT_ABORT ON;
            BEGIN TRANSACTION;
            EXEC @dequeued = internal.dequeue @operation_id;
            IF @dequeued = 1
                EXEC internal.end_operation @operation_id, 4, @no_agent;
            COMMIT TRANSACTION;
            SET XACT_ABORT OFF;
            IF @dequeued = 1
                EXEC internal.refuse @no_agent;
        END;
    END;
END;
