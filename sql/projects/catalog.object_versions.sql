-- The versions that each project can be restored to.
CREATE OR ALTER VIEW catalog.object_versions
AS
SELECT
    v.object_version_lsn, v.object_id, v.object_type, p.name AS object_name, v.description, v.created_by,
    v.created_time, v.restored_by, v.last_restored_time
FROM internal.object_versions AS v
JOIN internal.projects AS p ON p.project_id = v.object_id
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_project_permissions AS mine
        WHERE mine.object_id = p.project_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.object_versions TO public;
