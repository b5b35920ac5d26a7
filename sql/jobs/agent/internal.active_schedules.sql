-- The schedules that can fire, with their plans. What a caller has not committed yet neither counts nor blocks.
CREATE OR ALTER VIEW internal.active_schedules
AS
SELECT
    p.job_id, p.schedule_id, p.plan_version, p.changed_time, p.planned_zone, p.handled_until, p.next_run, s.freq_type,
    s.freq_interval, s.freq_subday_type, s.freq_subday_interval, s.freq_relative_interval, s.freq_recurrence_factor,
    s.active_start_date, s.active_end_date, s.active_start_time, s.active_end_time
FROM internal.job_schedules AS p WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
JOIN internal.schedules AS s WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON s.schedule_id = p.schedule_id
JOIN internal.jobs AS j WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON j.job_id = p.job_id
WHERE s.enabled = 1 AND j.enabled = 1 AND j.has_server = 1;
