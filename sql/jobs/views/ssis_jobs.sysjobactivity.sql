-- Each job's present or last run. All rows belong to the newest session, where clients look for them.
CREATE OR ALTER VIEW ssis_jobs.sysjobactivity
AS
SELECT
    (SELECT MAX(session_id) FROM ssis_jobs.syssessions) AS session_id, a.job_id,
    CAST(a.requested_time AS datetime) AS run_requested_date, CAST(a.requested_source AS nvarchar(128)) AS run_requested_source,
    CAST(NULL AS datetime) AS queued_date, CAST(ISNULL(a.start_time, a.requested_time) AS datetime) AS start_execution_date,
    a.last_step_id AS last_executed_step_id, CAST(a.last_step_time AS datetime) AS last_executed_step_date,
    CAST(a.stop_time AS datetime) AS stop_execution_date, IIF(a.is_active = 1, NULL, a.last_history_id) AS job_history_id,
    CAST((SELECT MIN(p.next_run) FROM internal.job_schedules AS p WHERE p.job_id = a.job_id) AS datetime)
        AS next_scheduled_run_date
FROM internal.job_activity AS a
WHERE a.job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.sysjobactivity TO public;
