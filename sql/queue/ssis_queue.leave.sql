-- Closes an agent's session.
CREATE OR ALTER PROCEDURE ssis_queue.leave
    @session_id uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.agent_sessions SET expired = 1, accepting = 0 WHERE session_id = @session_id;
    EXEC internal.revoke_claims @session_id, N'The agent was shut down before the run had ended. Nothing is run again.';
    COMMIT TRANSACTION;
END;
GO
GRANT EXECUTE ON ssis_queue.leave TO ssis_agent;
