-- Ends a run that is between steps, or has its step stopped. Returns 0 if the job is not running, and else 1.
CREATE OR ALTER PROCEDURE internal.stop_job
    @job_id uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @caller nvarchar(128) = ISNULL(SUSER_SNAME(), USER_NAME()), @running int, @held bit, @execution_id bigint;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.job_activity SET stopped_by = @caller WHERE job_id = @job_id AND is_active = 1;
    SET @running = @@ROWCOUNT;
    SELECT @held = IIF(session_id IS NULL, 0, 1), @execution_id = execution_id
    FROM internal.job_activity
    WHERE job_id = @job_id;
    IF @running = 1 AND @held = 0 AND @execution_id IS NULL
        EXEC internal.end_job @job_id, 3, NULL;
    COMMIT TRANSACTION;
    SET XACT_ABORT OFF;

    IF @execution_id IS NOT NULL
    BEGIN
        EXEC internal.stop_job_execution @execution_id;
        UPDATE internal.operations
        SET stopped_by_sid = SUSER_SID(), stopped_by_name = @caller
        WHERE operation_id = @execution_id AND stopped_by_name IS NOT NULL;
    END;
    RETURN @running;
END;
