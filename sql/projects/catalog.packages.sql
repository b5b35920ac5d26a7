-- The packages of each project's current version.
CREATE OR ALTER VIEW catalog.packages
AS
SELECT
    k.package_id, k.name, k.package_guid, k.description, k.package_format_version, k.version_major, k.version_minor,
    k.version_build, k.version_comments, k.version_guid, k.project_id, k.entry_point, k.validation_status,
    k.last_validation_time
FROM internal.projects AS p
JOIN internal.packages AS k ON k.project_id = p.project_id AND k.project_version_lsn = p.object_version_lsn
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_project_permissions AS mine
        WHERE mine.object_id = p.project_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.packages TO public;
