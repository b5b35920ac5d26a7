-- Gives a job a schedule.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_attach_schedule
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @schedule_id int = NULL,
    @schedule_name sysname = NULL,
    @automatic_post bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 0
        EXEC @failed = internal.find_schedule @schedule_id OUTPUT, @schedule_name;
    IF @failed = 1
        RETURN 1;
    INSERT internal.job_schedules (job_id, schedule_id, plan_version, changed_time)
    SELECT @job_id, @schedule_id, 0, SYSDATETIMEOFFSET()
    WHERE NOT EXISTS (SELECT 1 FROM internal.job_schedules WHERE job_id = @job_id AND schedule_id = @schedule_id);
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_attach_schedule TO ssis_admin;
