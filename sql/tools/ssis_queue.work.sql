-- The operations that wait or run. It stays small, so an autoscaler may count it often.
CREATE OR ALTER VIEW ssis_queue.work
AS
SELECT w.operation_id, w.queued_time
FROM (
    SELECT operation_id, queued_time FROM internal.queue WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    UNION ALL
    SELECT operation_id, NULL FROM internal.running WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
) AS w
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR IS_MEMBER(N'ssis_agent') = 1
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = w.operation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON ssis_queue.work TO public;
