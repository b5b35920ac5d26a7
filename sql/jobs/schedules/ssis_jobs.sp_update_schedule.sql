-- Changes what is given of a schedule, for every job that has it.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_update_schedule
    @schedule_id int = NULL,
    @name sysname = NULL,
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
    @owner_login_name sysname = NULL,
    @automatic_post bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @schedule_uid uniqueidentifier;
    EXEC @failed = internal.require_job_admin;
    IF @failed = 0
        EXEC @failed = internal.find_schedule @schedule_id OUTPUT, @name;
    IF @failed = 0
        EXEC @failed = internal.save_schedule @schedule_id OUTPUT, @schedule_uid OUTPUT, @new_name, @enabled, @freq_type,
            @freq_interval, @freq_subday_type, @freq_subday_interval, @freq_relative_interval, @freq_recurrence_factor,
            @active_start_date, @active_end_date, @active_start_time, @active_end_time, @owner_login_name;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_update_schedule TO ssis_admin;
