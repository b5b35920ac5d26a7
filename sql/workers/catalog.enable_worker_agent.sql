-- Lets an agent take work again.
CREATE OR ALTER PROCEDURE catalog.enable_worker_agent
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
    UPDATE internal.worker_agents SET is_enabled = 1 WHERE worker_agent_id = @WorkerAgentId;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.enable_worker_agent TO ssis_admin;
