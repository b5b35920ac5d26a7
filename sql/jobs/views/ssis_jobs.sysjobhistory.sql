-- A row for each attempt at a step, and one with step_id 0 for each run, or each occurrence that did not run.
CREATE OR ALTER VIEW ssis_jobs.sysjobhistory
AS
SELECT
    instance_id, job_id, step_id, step_name, sql_message_id, sql_severity, message, run_status, run_date, run_time,
    run_duration, 0 AS operator_id_emailed, 0 AS operator_id_netsent, 0 AS operator_id_paged, retries_attempted,
    CAST(SERVERPROPERTY('ServerName') AS nvarchar(128)) AS server
FROM internal.agent_history
WHERE EXISTS (SELECT 1 FROM internal.caller WHERE reads_logs = 1) OR job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.sysjobhistory TO public;
