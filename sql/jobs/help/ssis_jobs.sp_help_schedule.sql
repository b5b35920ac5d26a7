-- Lists schedules.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_schedule
    @schedule_id int = NULL,
    @schedule_name sysname = NULL,
    @attached_schedules_only bit = 0,
    @include_description bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int = 0;
    IF @schedule_id IS NOT NULL OR @schedule_name IS NOT NULL
        EXEC @failed = internal.find_schedule @schedule_id OUTPUT, @schedule_name;
    IF @failed = 1
        RETURN 1;
    SELECT
        s.schedule_id, s.schedule_uid, s.name AS schedule_name, s.enabled, s.freq_type, s.freq_interval, s.freq_subday_type,
        s.freq_subday_interval, s.freq_relative_interval, s.freq_recurrence_factor, s.active_start_date, s.active_end_date,
        s.active_start_time, s.active_end_time, s.date_created, w.words AS schedule_description,
        (SELECT COUNT(*) FROM internal.job_schedules WHERE schedule_id = s.schedule_id) AS job_count
    FROM ssis_jobs.sysschedules AS s
    JOIN internal.schedule_words AS w ON w.schedule_id = s.schedule_id
    WHERE (@schedule_id IS NULL OR s.schedule_id = @schedule_id)
        AND (@attached_schedules_only = 0 OR s.schedule_id IN (SELECT schedule_id FROM internal.job_schedules))
    ORDER BY s.schedule_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_schedule TO public;
