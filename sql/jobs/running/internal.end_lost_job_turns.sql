-- Fails the T-SQL steps of dead agents. A package's start is all or nothing, so another agent takes over such a step.
CREATE OR ALTER PROCEDURE internal.end_lost_job_turns
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @job_id uniqueidentifier, @turn bigint;
    SET XACT_ABORT ON;
    WHILE 1 = 1
    BEGIN
        SET @job_id = NULL;
        SELECT TOP (1) @job_id = job_id, @turn = turn FROM internal.lost_job_turns;
        IF @job_id IS NULL
            BREAK;

        BEGIN TRANSACTION;
        UPDATE internal.job_activity SET session_id = NULL WHERE job_id = @job_id AND turn = @turn AND session_id IS NOT NULL;
        IF @@ROWCOUNT = 1
            IF EXISTS (
                SELECT 1
                FROM internal.job_activity AS a
                JOIN internal.job_steps AS s ON s.job_id = a.job_id AND s.step_id = a.step_id
                WHERE a.job_id = @job_id AND s.subsystem = N'TSQL'
            )
                EXEC internal.end_job_step @job_id, 0,
                    N'The agent stopped answering, so the outcome is unknown. Nothing is run again.', 0, 0, 1;
        COMMIT TRANSACTION;
    END;
END;
