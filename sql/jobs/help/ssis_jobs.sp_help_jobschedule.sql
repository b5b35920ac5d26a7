-- Lists a job's schedules.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_jobschedule
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @schedule_name sysname = NULL,
    @schedule_id int = NULL,
    @include_description bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.find_job N'read', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    SELECT
        s.schedule_id, s.name AS schedule_name, s.enabled, s.freq_type, s.freq_interval, s.freq_subday_type,
        s.freq_subday_interval, s.freq_relative_interval, s.freq_recurrence_factor, s.active_start_date, s.active_end_date,
        s.active_start_time, s.active_end_time, s.date_created, w.words AS schedule_description, p.next_run_date,
        p.next_run_time, s.schedule_uid,
        (SELECT COUNT(*) FROM internal.job_schedules WHERE schedule_id = s.schedule_id) AS job_count
    FROM ssis_jobs.sysjobschedules AS p
    JOIN internal.schedules AS s ON s.schedule_id = p.schedule_id
    JOIN internal.schedule_words AS w ON w.schedule_id = s.schedule_id
    WHERE p.job_id = @job_id AND (@schedule_id IS NULL OR s.schedule_id = @schedule_id)
        AND (@schedule_name IS NULL OR s.name = @schedule_name)
    ORDER BY s.schedule_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_jobschedule TO public;
