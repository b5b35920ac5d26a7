-- The environments.
CREATE OR ALTER VIEW catalog.environments
AS
SELECT
    e.environment_id, e.environment_name AS name, e.folder_id, e.description, e.created_by_sid, e.created_by_name,
    e.created_time
FROM internal.environments AS e
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_environment_permissions AS mine
        WHERE mine.object_id = e.environment_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.environments TO public;
