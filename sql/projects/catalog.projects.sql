-- The projects.
CREATE OR ALTER VIEW catalog.projects
AS
SELECT
    p.project_id, p.folder_id, p.name, p.description, p.project_format_version, p.deployed_by_sid,
    p.deployed_by_name, p.last_deployed_time, p.created_time, p.object_version_lsn, p.validation_status,
    p.last_validation_time
FROM internal.projects AS p
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_project_permissions AS mine
        WHERE mine.object_id = p.project_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.projects TO public;
