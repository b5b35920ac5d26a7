-- sysjobhistory with real times, whole messages and the execution; outcome 6 is skipped and 7 is missed.
CREATE OR ALTER VIEW ssis_jobs.job_history
AS
SELECT
    h.instance_id, h.job_id, j.name AS job_name, h.step_id, h.step_name, h.outcome, h.start_time, h.seconds, h.retries,
    h.message, h.execution_id
FROM internal.job_history AS h
JOIN internal.jobs AS j ON j.job_id = h.job_id
WHERE h.job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.job_history TO public;
