-- The jobs that the caller may see, and whether it may start and stop each.
CREATE OR ALTER VIEW internal.caller_jobs
AS
SELECT job_id, may_run
FROM (
    SELECT j.job_id, caller.reads_logs, IIF(caller.is_admin = 1 OR EXISTS (
        SELECT 1 FROM internal.job_grants AS g
        WHERE g.job_id = j.job_id AND g.sid IN (SELECT sid FROM internal.caller_sids)
    ), 1, 0) AS may_run
    FROM internal.jobs AS j
    CROSS JOIN internal.caller AS caller
) AS rights
WHERE may_run = 1 OR reads_logs = 1;
