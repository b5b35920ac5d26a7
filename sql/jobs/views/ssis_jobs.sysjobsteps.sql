-- The steps of jobs. A command may hold a password, so only administrators see it.
CREATE OR ALTER VIEW ssis_jobs.sysjobsteps
AS
SELECT
    s.job_id, s.step_id, s.step_name, s.subsystem, IIF(caller.is_admin = 1, s.command, NULL) AS command, s.flags,
    CAST(NULL AS nvarchar(max)) AS additional_parameters, 0 AS cmdexec_success_code, s.on_success_action,
    s.on_success_step_id, s.on_fail_action, s.on_fail_step_id, CAST(NULL AS nvarchar(128)) AS server, s.database_name,
    s.database_user_name, s.retry_attempts, s.retry_interval, 0 AS os_run_priority, s.output_file_name,
    ISNULL(h.run_status, 0) AS last_run_outcome, ISNULL(h.run_duration, 0) AS last_run_duration,
    ISNULL(h.retries_attempted, 0) AS last_run_retries, ISNULL(h.run_date, 0) AS last_run_date,
    ISNULL(h.run_time, 0) AS last_run_time, CAST(NULL AS int) AS proxy_id, s.step_uid
FROM internal.job_steps AS s
CROSS JOIN internal.caller AS caller
LEFT JOIN internal.agent_history AS h ON h.instance_id = s.last_history_id
WHERE s.job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.sysjobsteps TO public;
