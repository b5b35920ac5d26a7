-- The environments that each project may run with.
CREATE OR ALTER VIEW catalog.environment_references
AS
SELECT
    r.reference_id, r.project_id, r.reference_type, r.environment_folder_name, r.environment_name,
    r.validation_status, r.last_validation_time
FROM internal.environment_references AS r
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_project_permissions AS mine
        WHERE mine.object_id = r.project_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.environment_references TO public;
