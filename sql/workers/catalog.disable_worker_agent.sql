-- Keeps an agent from taking work. It finishes what it runs.
CREATE OR ALTER PROCEDURE catalog.disable_worker_agent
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
    UPDATE internal.worker_agents SET is_enabled = 0 WHERE worker_agent_id = @WorkerAgentId;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.disable_worker_agent TO ssis_admin;
