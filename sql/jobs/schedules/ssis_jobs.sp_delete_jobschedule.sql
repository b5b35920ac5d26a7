-- Takes a schedule from a job, and deletes it unless another job has it.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_delete_jobschedule
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @name sysname,
    @keep_schedule int = 0,
    @automatic_post bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @failed int, @delete_unused_schedule bit = IIF(@keep_schedule = 0, 1, 0);
    EXEC @failed = ssis_jobs.sp_detach_schedule @job_id, @job_name, NULL, @name, @delete_unused_schedule;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_delete_jobschedule TO ssis_admin;
