-- What `ssisdb jobs` lists. The last outcome may be a missed occurrence; ended_run is the history row of the last run.
CREATE OR ALTER VIEW ssis_jobs.job_states
AS
SELECT
    j.job_id, j.name, j.enabled, j.description, c.name AS category,
    CASE
        WHEN a.is_active = 0 THEN N'idle'
        WHEN a.stopped_by IS NOT NULL THEN N'stopping'
        WHEN a.start_time IS NULL THEN N'queued'
        ELSE N'running'
    END AS state,
    h.outcome AS last_outcome, h.start_time AS last_run, h.seconds AS last_seconds, a.last_history_id AS ended_run,
    IIF(EXISTS (
        SELECT 1 FROM internal.live_agents AS agent
        WHERE (agent.accepting = 1 OR agent.session_id = a.session_id)
            AND agent.last_seen > DATEADD(millisecond, -agent.lease_ms, SYSUTCDATETIME())
    ), 1, 0) AS has_agent
FROM internal.jobs AS j
JOIN internal.job_categories AS c ON c.category_id = j.category_id
JOIN internal.job_activity AS a ON a.job_id = j.job_id
LEFT JOIN internal.job_history AS h ON h.instance_id = (
    SELECT TOP (1) latest.instance_id FROM internal.job_history AS latest
    WHERE latest.job_id = j.job_id AND latest.step_id = 0 AND latest.outcome <> 6
    ORDER BY latest.instance_id DESC
)
WHERE j.job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.job_states TO public;
