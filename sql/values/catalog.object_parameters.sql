-- The parameters of each project's current version.
CREATE OR ALTER VIEW catalog.object_parameters
AS
SELECT
    p.parameter_id, p.project_id, p.object_type, p.object_name, p.parameter_name, p.parameter_data_type AS data_type,
    p.required, p.sensitive, p.description, p.design_default_value, p.default_value, p.value_type, p.value_set,
    p.referenced_variable_name, p.validation_status, p.last_validation_time
FROM internal.projects AS project
JOIN internal.object_parameters AS p
    ON p.project_id = project.project_id AND p.project_version_lsn = project.object_version_lsn
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_project_permissions AS mine
        WHERE mine.object_id = project.project_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.object_parameters TO public;
