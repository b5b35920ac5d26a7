-- The overrides that each execution was given. A sensitive one is NULL.
CREATE OR ALTER VIEW catalog.execution_property_override_values
AS
SELECT v.property_id, v.execution_id, v.property_path, v.property_value, v.sensitive
FROM internal.execution_property_override_values AS v
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = v.execution_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.execution_property_override_values TO public;
