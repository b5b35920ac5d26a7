-- Notes the start of an agent. One without a time zone follows a running agent that has one.
-- An agent calls again when its zone's offset has changed.
CREATE OR ALTER PROCEDURE ssis_queue.join_jobs
    @session_id uniqueidentifier,
    @timezone nvarchar(100),
    @offset_minutes int
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    -- Agents that start together take turns, or each would be the first.
    UPDATE internal.installed_sources SET digest = digest;
    DELETE FROM internal.job_sessions WHERE session_id NOT IN (SELECT session_id FROM internal.agent_sessions);
    INSERT internal.job_sessions (session_id, start_time, start_utc, own_timezone, timezone, may_be_first)
    SELECT @session_id, SYSDATETIMEOFFSET(), SYSUTCDATETIME(), @timezone, ISNULL(@timezone, (
        SELECT TOP (1) other.own_timezone
        FROM internal.job_sessions AS other
        JOIN internal.agent_sessions AS s ON s.session_id = other.session_id
        WHERE s.expired = 0 AND other.own_timezone IS NOT NULL
        ORDER BY other.session_number DESC
    )), 1
    WHERE NOT EXISTS (SELECT 1 FROM internal.job_sessions WHERE session_id = @session_id);
    UPDATE internal.job_sessions SET offset_minutes = @offset_minutes WHERE session_id = @session_id;
    COMMIT TRANSACTION;
END;
GO
GRANT EXECUTE ON ssis_queue.join_jobs TO ssis_agent;
