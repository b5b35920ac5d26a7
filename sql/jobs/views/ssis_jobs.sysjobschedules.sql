-- Which job has which schedule. The next run is in the zone of schedules, and 0 until an agent has planned it.
CREATE OR ALTER VIEW ssis_jobs.sysjobschedules
AS
SELECT schedule_id, job_id, internal.agent_date(next_run) AS next_run_date, internal.agent_time(next_run) AS next_run_time
FROM internal.job_schedules
WHERE job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.sysjobschedules TO public;
