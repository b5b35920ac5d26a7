-- Each reference with the environment that its names mean now, if there is one.
CREATE OR ALTER VIEW internal.resolved_references
AS
SELECT
    r.reference_id, r.project_id, ISNULL(r.environment_folder_name, own.name) AS folder_name, r.environment_name,
    e.environment_id
FROM internal.environment_references AS r
JOIN internal.projects AS p ON p.project_id = r.project_id
JOIN internal.folders AS own ON own.folder_id = p.folder_id
LEFT JOIN internal.folders AS f ON f.name = ISNULL(r.environment_folder_name, own.name)
LEFT JOIN internal.environments AS e ON e.folder_id = f.folder_id AND e.environment_name = r.environment_name;
