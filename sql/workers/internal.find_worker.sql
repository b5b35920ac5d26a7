-- Checks that the caller is an administrator and that the worker exists.
CREATE OR ALTER PROCEDURE internal.find_worker
    @worker_agent_id uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_admin;
    IF NOT EXISTS (SELECT 1 FROM internal.worker_agents WHERE worker_agent_id = @worker_agent_id)
        EXEC internal.fail 27243, @worker_agent_id;
END;
