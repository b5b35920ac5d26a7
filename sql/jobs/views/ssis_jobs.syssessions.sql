-- The starts of agents. Before the first there is a session 0, so that a started job is seen as running.
CREATE OR ALTER VIEW ssis_jobs.syssessions
AS
SELECT session_number AS session_id, CAST(start_time AS datetime) AS agent_start_date FROM internal.job_sessions
UNION ALL
SELECT 0, CAST('19000101' AS datetime) WHERE NOT EXISTS (SELECT 1 FROM internal.job_sessions);
GO
GRANT SELECT ON ssis_jobs.syssessions TO public;
