-- sp_update_schedule for a schedule that is named by its job.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_update_jobschedule
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @name sysname,
    @new_name sysname = NULL,
    @enabled tinyint = NULL,
    @freq_type int = NULL,
    @freq_interval int = NULL,
    @freq_subday_type int = NULL,
    @freq_subday_interval int = NULL,
    @freq_relative_interval int = NULL,
    @freq_recurrence_factor int = NULL,
    @active_start_date int = NULL,
    @active_end_date int = NULL,
    @active_start_time int = NULL,
    @active_end_time int = NULL,
    @automatic_post bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @schedule_id int;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 0
        EXEC @failed = internal.find_schedule @schedule_id OUTPUT, @name, @job_id;
    IF @failed = 0
        EXEC @failed = ssis_jobs.sp_update_schedule @schedule_id, NULL, @new_name, @enabled, @freq_type, @freq_interval,
            @freq_subday_type, @freq_subday_interval, @freq_relative_interval, @freq_recurrence_factor,
            @active_start_date, @active_end_date, @active_start_time, @active_end_time;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_update_jobschedule TO ssis_admin;
