-- Declares dead the agents that stayed silent for a whole lease while the caller itself could reach the catalog.
-- The caller has done so without a gap from @watching_since to @watched_until. Returns how many runs that ended.
CREATE OR ALTER PROCEDURE internal.expire_agents
    @watching_since datetime2,
    @watched_until datetime2
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @session_id uniqueidentifier, @reason nvarchar(1000), @ended int = 0;
    IF NOT EXISTS (
        SELECT 1 FROM internal.agent_sessions
        WHERE expired = 0 AND last_seen < DATEADD(millisecond, -lease_ms / 3, @watched_until)
    )
        RETURN 0;

    -- If a lock is what keeps those agents silent, this write waits for it too, and the caller notices its own gap.
    UPDATE internal.agent_sessions
    SET expired = 0
    WHERE expired = 0 AND last_seen < DATEADD(millisecond, -lease_ms / 3, @watched_until);

    SET XACT_ABORT ON;
    WHILE SYSUTCDATETIME() < DATEADD(second, 2, @watched_until)
    BEGIN
        SET @session_id = NULL;
        SELECT TOP (1)
            @session_id = s.session_id,
            @reason = CONCAT(
                N'The agent on ', w.machine_name, N' stopped answering, so the outcome is unknown. Nothing is run again.'
            )
        FROM internal.agent_sessions AS s
        JOIN internal.worker_agents AS w ON w.worker_agent_id = s.worker_agent_id
        WHERE s.expired = 0
            AND s.last_seen < DATEADD(millisecond, -s.lease_ms, @watched_until)
            AND @watching_since <= DATEADD(millisecond, -s.lease_ms, @watched_until)
        ORDER BY s.last_seen;
        IF @session_id IS NULL
            BREAK;

        BEGIN TRANSACTION;
        UPDATE internal.agent_sessions
        SET expired = 1
        WHERE session_id = @session_id AND expired = 0 AND last_seen < DATEADD(millisecond, -lease_ms, @watched_until);
        IF @@ROWCOUNT = 1
        BEGIN
            SET @ended += (SELECT COUNT(*) FROM internal.running WITH (NOLOCK) WHERE session_id = @session_id);
            EXEC internal.revoke_claims @session_id, @reason;
        END;
        COMMIT TRANSACTION;
    END;
    RETURN @ended;
END;
