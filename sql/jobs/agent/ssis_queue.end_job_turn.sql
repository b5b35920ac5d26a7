-- Takes the outcome of a step. A repeat changes nothing, and an agent that was found dead only adds a remark.
CREATE OR ALTER PROCEDURE ssis_queue.end_job_turn
    @session_id uniqueidentifier,
    @job_id uniqueidentifier,
    @turn bigint,
    @outcome int,
    @message nvarchar(max),
    @sql_message_id int,
    @sql_severity int
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @is_lost bit;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.job_activity SET turn = turn WHERE job_id = @job_id AND turn = @turn AND session_id = @session_id;
    IF @@ROWCOUNT = 1
    BEGIN
        SET @is_lost = IIF(EXISTS (
            SELECT 1
            FROM internal.job_activity AS a
            JOIN internal.claims AS c ON c.operation_id = a.execution_id
            WHERE a.job_id = @job_id AND c.revoked = 1
        ), 1, 0);
        EXEC internal.end_job_step @job_id, @outcome, @message, @sql_message_id, @sql_severity, @is_lost;
    END;
    ELSE
        UPDATE internal.job_history
        SET message = message + N' The agent reported later: ' + @message, lost_turn = NULL
        WHERE job_id = @job_id AND lost_turn = @turn;
    COMMIT TRANSACTION;
END;
GO
GRANT EXECUTE ON ssis_queue.end_job_turn TO ssis_agent;
