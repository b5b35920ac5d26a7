-- The whole output of the steps that log to a table: of the last attempt (flag 8), or a row for each attempt (16).
CREATE OR ALTER VIEW ssis_jobs.sysjobstepslogs
AS
SELECT
    h.instance_id AS log_id, h.message AS [log], CAST(h.start_time AS datetime) AS date_created,
    CAST(DATEADD(second, h.seconds, h.start_time) AS datetime) AS date_modified,
    CAST(DATALENGTH(h.message) AS bigint) AS log_size, s.step_uid
FROM internal.job_steps AS s
JOIN internal.job_history AS h ON h.job_id = s.job_id AND h.step_id > 0 AND h.step_name = s.step_name
WHERE (s.flags & 16 <> 0 OR (s.flags & 8 <> 0 AND h.instance_id = s.last_history_id))
    AND s.job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.sysjobstepslogs TO public;
