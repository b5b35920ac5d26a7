-- Forgets an agent that is no longer running.
CREATE OR ALTER PROCEDURE catalog.delete_worker_agent
    @WorkerAgentId uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    IF @WorkerAgentId IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    EXEC internal.find_worker @WorkerAgentId;
    -- Runs are found dead through their agent's session, so that must outlive them.
    DELETE FROM internal.worker_agents
    WHERE worker_agent_id = @WorkerAgentId AND NOT EXISTS (
        SELECT 1 FROM internal.agent_sessions AS s
        WHERE s.worker_agent_id = @WorkerAgentId AND s.expired = 0 AND (
            s.last_seen > DATEADD(millisecond, -s.lease_ms, SYSUTCDATETIME())
            OR EXISTS (SELECT 1 FROM internal.running AS r WHERE r.session_id = s.session_id)
        )
    );
    IF @@ROWCOUNT = 0
        EXEC internal.refuse N'The worker agent {1} is online or still holds runs. Stop it first.', @WorkerAgentId;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.delete_worker_agent TO ssis_admin;
