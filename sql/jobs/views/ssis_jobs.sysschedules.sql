-- The schedules that the caller may see.
CREATE OR ALTER VIEW ssis_jobs.sysschedules
AS
SELECT
    schedule_id, schedule_uid, 0 AS originating_server_id, name, owner_sid, enabled,
    freq_type, freq_interval, freq_subday_type, freq_subday_interval, freq_relative_interval, freq_recurrence_factor,
    active_start_date, active_end_date, active_start_time, active_end_time, date_created, date_modified, version_number
FROM internal.schedules
WHERE EXISTS (SELECT 1 FROM internal.caller WHERE reads_logs = 1)
    OR schedule_id IN (SELECT schedule_id FROM ssis_jobs.sysjobschedules);
GO
GRANT SELECT ON ssis_jobs.sysschedules TO public;
