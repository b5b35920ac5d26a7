-- What the caller was granted on projects, directly or through their folder, and denied in neither place.
CREATE OR ALTER VIEW internal.caller_project_permissions
AS
SELECT project.project_id AS object_id, CAST(kinds.permission_type AS smallint) AS permission_type
FROM internal.projects AS project
CROSS JOIN (VALUES (1), (2), (3), (4)) AS kinds (permission_type)
WHERE 0 = (
    SELECT MAX(CAST(rules.is_deny AS int))
    FROM (
        SELECT own.sid, own.is_deny
        FROM internal.project_permissions AS own
        WHERE own.object_id = project.project_id AND own.permission_type = kinds.permission_type
        UNION ALL
        SELECT folder.sid, folder.is_deny
        FROM internal.folder_permissions AS folder
        WHERE folder.object_id = project.folder_id AND folder.permission_type = kinds.permission_type + 100
    ) AS rules
    WHERE rules.sid IN (SELECT sid FROM internal.caller_sids)
);
