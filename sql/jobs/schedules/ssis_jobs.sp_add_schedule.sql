-- Adds a schedule, which sp_attach_schedule gives to jobs.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_add_schedule
    @schedule_name sysname,
    @enabled tinyint = 1,
    @freq_type int = 0,
    @freq_interval int = 0,
    @freq_subday_type int = 0,
    @freq_subday_interval int = 0,
    @freq_relative_interval int = 0,
    @freq_recurrence_factor int = 0,
    @active_start_date int = NULL,
    @active_end_date int = 99991231,
    @active_start_time int = 0,
    @active_end_time int = 235959,
    @owner_login_name sysname = NULL,
    @schedule_uid uniqueidentifier = NULL OUTPUT,
    @schedule_id int = NULL OUTPUT,
    @originating_server sysname = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.require_job_admin;
    IF @failed = 1
        RETURN 1;
    SET @schedule_id = NULL;
    EXEC @failed = internal.save_schedule @schedule_id OUTPUT, @schedule_uid OUTPUT, @schedule_name, @enabled, @freq_type,
        @freq_interval, @freq_subday_type, @freq_subday_interval, @freq_relative_interval, @freq_recurrence_factor,
        @active_start_date, @active_end_date, @active_start_time, @active_end_time, @owner_login_name;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_add_schedule TO ssis_admin;
