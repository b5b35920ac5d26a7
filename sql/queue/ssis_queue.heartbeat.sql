-- Renews an agent's lease, expires those of others, and says what the agent holds and what it should stop.
CREATE OR ALTER PROCEDURE ssis_queue.heartbeat
    @session_id uniqueidentifier,
    @accepting bit,
    @available_memory_kb bigint,
    @available_page_file_kb bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetime2 = SYSUTCDATETIME(), @reached_since datetime2, @enabled bit, @ended int;

    UPDATE internal.agent_sessions
    SET reached_since = IIF(last_seen < DATEADD(millisecond, -lease_ms / 2, @now), @now, reached_since),
        last_seen = @now, expired = 0, accepting = @accepting,
        available_memory_kb = @available_memory_kb, available_page_file_kb = @available_page_file_kb
    WHERE session_id = @session_id;
    SELECT @reached_since = s.reached_since, @enabled = w.is_enabled
    FROM internal.agent_sessions AS s
    JOIN internal.worker_agents AS w ON w.worker_agent_id = s.worker_agent_id
    WHERE s.session_id = @session_id;
    IF @reached_since IS NULL
        EXEC internal.refuse N'The catalog no longer knows this agent. Start it again.';

    EXEC @ended = internal.expire_agents @reached_since, @now;

    SELECT
        @enabled AS enabled, @ended AS ended, COUNT(*) AS depth,
        DATEDIFF(second, MIN(queued_time), @now) AS age_seconds
    FROM internal.queue WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK);

    -- A stop that is not committed yet must neither count nor block.
    SELECT r.operation_id, IIF(EXISTS (
        SELECT 1 FROM internal.operations AS o WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        WHERE o.operation_id = r.operation_id AND o.status = 8
    ), 1, 0) AS stopping
    FROM internal.running AS r
    WHERE r.session_id = @session_id;
END;
GO
GRANT EXECUTE ON ssis_queue.heartbeat TO ssis_agent;
