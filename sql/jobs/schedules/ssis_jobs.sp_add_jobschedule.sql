-- Adds a schedule and gives it to a job.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_add_jobschedule
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @name sysname,
    @enabled tinyint = 1,
    @freq_type int = 1,
    @freq_interval int = 0,
    @freq_subday_type int = 0,
    @freq_subday_interval int = 0,
    @freq_relative_interval int = 0,
    @freq_recurrence_factor int = 0,
    @active_start_date int = NULL,
    @active_end_date int = 99991231,
    @active_start_time int = 0,
    @active_end_time int = 235959,
    @schedule_id int = NULL OUTPUT,
    @automatic_post bit = 1,
    @schedule_uid uniqueidentifier = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 0
        EXEC @failed = ssis_jobs.sp_add_schedule @name, @enabled, @freq_type, @freq_interval, @freq_subday_type,
            @freq_subday_interval, @freq_relative_interval, @freq_recurrence_factor, @active_start_date, @active_end_date,
            @active_start_time, @active_end_time, NULL, @schedule_uid OUTPUT, @schedule_id OUTPUT;
    IF @failed = 0
        EXEC @failed = ssis_jobs.sp_attach_schedule @job_id = @job_id, @schedule_id = @schedule_id;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_add_jobschedule TO ssis_admin;
