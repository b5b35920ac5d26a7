-- The values that each execution was given. A sensitive one is NULL.
CREATE OR ALTER VIEW catalog.execution_parameter_values
AS
SELECT
    v.execution_parameter_id, v.execution_id, v.object_type, v.parameter_data_type, v.parameter_name,
    v.parameter_value, v.sensitive, v.required, v.value_set, v.runtime_override
FROM internal.execution_parameter_values AS v
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = v.execution_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.execution_parameter_values TO public;
