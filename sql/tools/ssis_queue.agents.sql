-- The agents that have neither left nor been found dead, for those who may read catalog.worker_agents.
CREATE OR ALTER VIEW ssis_queue.agents
AS
SELECT
    w.WorkerAgentId AS worker_agent_id, ISNULL(w.DisplayName, w.MachineName) AS name, w.MachineName AS machine_name,
    w.LastOnlineTime AS last_seen, s.workers,
    (SELECT COUNT(*) FROM internal.running AS r WHERE r.session_id = s.session_id) AS running,
    CASE
        WHEN s.last_seen < DATEADD(millisecond, -s.lease_ms, SYSUTCDATETIME()) THEN N'silent'
        WHEN w.IsEnabled = 0 THEN N'disabled'
        WHEN s.accepting = 0 THEN N'stopping'
        ELSE N'online'
    END AS state
FROM internal.agent_sessions AS s
JOIN catalog.worker_agents AS w ON w.WorkerAgentId = s.worker_agent_id
WHERE s.expired = 0;
GO
GRANT SELECT ON ssis_queue.agents TO public;
