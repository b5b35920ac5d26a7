-- The messages, with the event behind each. The two source names are crossed in the original too.
CREATE OR ALTER VIEW catalog.event_messages
AS
SELECT
    m.operation_message_id AS event_message_id, m.operation_id, m.message_time, m.message_type,
    m.message_source_type, m.message, m.extended_info_id, e.package_name, e.event_name,
    CASE m.message_source_type
        WHEN 10 THEN N'ISServerExec'
        WHEN 20 THEN N'Transact-SQL stored procedure'
        ELSE e.message_source_name
    END AS message_source_name,
    e.message_source_id, e.subcomponent_name, e.package_path, e.execution_path, e.threadID, e.message_code,
    e.event_message_guid
FROM internal.operation_messages AS m
LEFT JOIN internal.event_messages AS e
    ON e.operation_id = m.operation_id AND e.event_message_id = m.operation_message_id
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = m.operation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.event_messages TO public;
