-- What a catalog holds, from the views that SSIS documents. The source and the target are both asked.

-- name: sees_all
SELECT IIF(IS_SRVROLEMEMBER(N'sysadmin') = 1 OR IS_MEMBER(N'ssis_admin') = 1 OR USER_NAME() = N'dbo', 1, 0) AS yes;

-- name: may_keep_ids
SELECT IIF(IS_MEMBER(N'db_owner') = 1 OR USER_NAME() = N'dbo', 1, 0) AS yes;

-- name: folders
SELECT name AS folder, description FROM catalog.folders ORDER BY folder_id;

-- name: projects
SELECT f.name AS folder, p.name AS project
FROM catalog.projects AS p
JOIN catalog.folders AS f ON f.folder_id = p.folder_id
ORDER BY p.project_id;

-- name: environments
SELECT f.name AS folder, e.name AS environment, e.description
FROM catalog.environments AS e
JOIN catalog.folders AS f ON f.folder_id = e.folder_id
ORDER BY e.environment_id;

-- name: variables
SELECT f.name AS folder, e.name AS environment, v.name, v.description, v.type, v.sensitive, v.value
FROM catalog.environment_variables AS v
JOIN catalog.environments AS e ON e.environment_id = v.environment_id
JOIN catalog.folders AS f ON f.folder_id = e.folder_id
ORDER BY v.variable_id;

-- name: references
SELECT
    r.reference_id, f.name AS folder, p.name AS project, r.reference_type,
    r.environment_folder_name AS environment_folder, r.environment_name AS environment
FROM catalog.environment_references AS r
JOIN catalog.projects AS p ON p.project_id = r.project_id
JOIN catalog.folders AS f ON f.folder_id = p.folder_id
ORDER BY r.reference_id;

-- name: parameters
-- A secret without a server value may have been deployed inside the project. A connection's has one only with a user.
SELECT
    f.name AS folder, p.name AS project, v.object_type, v.object_name, v.parameter_name AS name, v.sensitive,
    v.value_set, v.value_type, v.default_value AS value, v.referenced_variable_name AS variable
FROM catalog.object_parameters AS v
JOIN catalog.projects AS p ON p.project_id = v.project_id
JOIN catalog.folders AS f ON f.folder_id = p.folder_id
WHERE v.value_set = 1 OR (v.sensitive = 1 AND (v.parameter_name NOT LIKE N'CM.%Password' OR EXISTS (
    SELECT 1
    FROM catalog.object_parameters AS u
    WHERE u.project_id = v.project_id AND u.object_type = v.object_type AND u.object_name = v.object_name
        AND u.parameter_name = LEFT(v.parameter_name, ABS(LEN(v.parameter_name) - 8)) + N'UserName'
        AND (u.value_set = 1 OR CAST(u.design_default_value AS nvarchar(128)) <> N'')
)))
ORDER BY v.parameter_id;
