-- Deletes a job, and stops what it is running.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_delete_job
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @originating_server sysname = NULL,
    @delete_history bit = 1,
    @delete_unused_schedule bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    EXEC internal.stop_job @job_id;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.delete_job @job_id, @delete_history, @delete_unused_schedule;
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_delete_job TO ssis_admin;
