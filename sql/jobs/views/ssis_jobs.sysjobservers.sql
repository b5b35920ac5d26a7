-- The jobs that may run, each with its last outcome; 5 is none yet.
CREATE OR ALTER VIEW ssis_jobs.sysjobservers
AS
SELECT
    j.job_id, 0 AS server_id, CAST(ISNULL(h.run_status, 5) AS tinyint) AS last_run_outcome,
    h.message AS last_outcome_message, ISNULL(h.run_date, 0) AS last_run_date, ISNULL(h.run_time, 0) AS last_run_time,
    ISNULL(h.run_duration, 0) AS last_run_duration
FROM internal.jobs AS j
JOIN internal.job_activity AS a ON a.job_id = j.job_id
LEFT JOIN internal.agent_history AS h ON h.instance_id = a.last_history_id
WHERE j.has_server = 1 AND j.job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.sysjobservers TO public;
