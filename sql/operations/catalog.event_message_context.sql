-- The state of the package when an event was raised.
CREATE OR ALTER VIEW catalog.event_message_context
AS
SELECT
    c.context_id, c.event_message_id, c.context_depth, c.package_path, c.context_type, c.context_source_name,
    c.context_source_id, c.property_name, c.property_value, c.event_message_guid
FROM internal.event_message_context AS c
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = c.operation_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.event_message_context TO public;
