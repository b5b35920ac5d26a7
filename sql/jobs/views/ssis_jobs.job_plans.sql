-- Each job's schedules in words, with all that their next run follows from.
CREATE OR ALTER VIEW ssis_jobs.job_plans
AS
SELECT
    w.words, s.enabled, IIF(s.enabled = 1 AND j.enabled = 1 AND j.has_server = 1, 1, 0) AS is_active,
    SYSDATETIMEOFFSET() AS server_time, clock.zone_name, p.job_id, p.schedule_id, p.plan_version, p.changed_time,
    p.planned_zone, p.handled_until, s.freq_type, s.freq_interval, s.freq_subday_type, s.freq_subday_interval,
    s.freq_relative_interval, s.freq_recurrence_factor, s.active_start_date, s.active_end_date, s.active_start_time,
    s.active_end_time
FROM internal.job_schedules AS p
JOIN internal.jobs AS j ON j.job_id = p.job_id
JOIN internal.schedules AS s ON s.schedule_id = p.schedule_id
JOIN internal.schedule_words AS w ON w.schedule_id = p.schedule_id
CROSS JOIN internal.job_clock AS clock
WHERE p.job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.job_plans TO public;
