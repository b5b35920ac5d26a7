-- The runs that wait for an agent: to begin a step, or to conclude one whose execution has ended or was deleted.
CREATE OR ALTER VIEW internal.ready_jobs
AS
SELECT a.job_id, a.turn
FROM internal.job_activity AS a WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
WHERE a.is_active = 1 AND a.session_id IS NULL AND a.not_before <= SYSDATETIMEOFFSET()
    AND NOT EXISTS (
        SELECT 1 FROM internal.operations AS o WITH (NOLOCK) WHERE o.operation_id = a.execution_id AND o.status IN (2, 5, 8)
    );
