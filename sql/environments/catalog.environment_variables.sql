-- The variables of each environment. A sensitive value is NULL.
CREATE OR ALTER VIEW catalog.environment_variables
AS
SELECT v.variable_id, v.environment_id, v.name, v.description, v.type, v.sensitive, v.value
FROM internal.environment_variables AS v
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_environment_permissions AS mine
        WHERE mine.object_id = v.environment_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.environment_variables TO public;
