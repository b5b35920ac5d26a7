-- What an agent may take. With no slot free that is still one deployment, and one child for each execution that it
-- runs: the parent may be waiting for it.
-- READPAST steps over starts that are not committed yet. It skips only row locks, and needs READCOMMITTEDLOCK under
-- snapshot reads.
CREATE OR ALTER FUNCTION internal.claimable_work (@session_id uniqueidentifier, @slots int, @now datetime2)
RETURNS TABLE
AS
RETURN
    SELECT q.position, q.operation_id, q.parent_id, q.is_deployment
    FROM internal.queue AS q WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    CROSS JOIN internal.live_agents AS agent
    WHERE agent.session_id = @session_id
        AND agent.last_seen > DATEADD(millisecond, -agent.lease_ms, @now)
        AND (
            (agent.accepting = 1 AND @slots > 0)
            OR (agent.accepting = 1 AND q.is_deployment = 1 AND NOT EXISTS (
                SELECT 1 FROM internal.running AS other WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
                WHERE other.session_id = @session_id AND other.is_deployment = 1
            ))
            OR (q.parent_id IS NOT NULL AND EXISTS (
                SELECT 1 FROM internal.running AS parent WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
                WHERE parent.operation_id = q.parent_id AND parent.session_id = @session_id
            ) AND NOT EXISTS (
                SELECT 1 FROM internal.running AS sibling WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
                WHERE sibling.session_id = @session_id AND sibling.parent_id = q.parent_id
            ))
        )
        AND (q.any_worker = 1 OR EXISTS (
            SELECT 1 FROM internal.execution_workers AS chosen WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
            WHERE chosen.execution_id = q.operation_id AND chosen.worker_agent_id = agent.worker_agent_id
        ));
