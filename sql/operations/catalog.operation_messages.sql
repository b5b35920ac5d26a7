-- The messages of every operation.
CREATE OR ALTER VIEW catalog.operation_messages
AS
SELECT
    m.operation_message_id, m.operation_id, m.message_time, m.message_type, m.message_source_type, m.message,
    m.extended_info_id
FROM internal.operation_messages AS m
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = m.operation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.operation_messages TO public;
