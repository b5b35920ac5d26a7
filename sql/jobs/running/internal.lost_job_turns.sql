-- The turns of agents that left, or were found dead.
CREATE OR ALTER VIEW internal.lost_job_turns
AS
SELECT a.job_id, a.turn
FROM internal.job_activity AS a WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
WHERE a.session_id IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM internal.agent_sessions AS s WHERE s.session_id = a.session_id AND s.expired = 0);
