-- Takes a schedule from a job.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_detach_schedule
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @schedule_id int = NULL,
    @schedule_name sysname = NULL,
    @delete_unused_schedule bit = 0,
    @automatic_post bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 0
        EXEC @failed = internal.find_schedule @schedule_id OUTPUT, @schedule_name, @job_id;
    IF @failed = 1
        RETURN 1;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.drop_plans @job_id, @schedule_id;
    DELETE FROM internal.job_schedules WHERE job_id = @job_id AND schedule_id = @schedule_id;
    IF @delete_unused_schedule = 1 AND NOT EXISTS (SELECT 1 FROM internal.job_schedules WHERE schedule_id = @schedule_id)
        DELETE FROM internal.schedules WHERE schedule_id = @schedule_id;
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_detach_schedule TO ssis_admin;
