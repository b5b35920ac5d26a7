-- The agents that nobody has found dead.
CREATE OR ALTER VIEW internal.live_agents
AS
SELECT s.session_id, s.worker_agent_id, s.workers, s.accepting, s.last_seen, s.lease_ms
FROM internal.agent_sessions AS s
JOIN internal.worker_agents AS w ON w.worker_agent_id = s.worker_agent_id
WHERE s.expired = 0 AND w.is_enabled = 1;
