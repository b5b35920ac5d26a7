-- What the caller was granted on projects, directly or through their folder, and denied in neither place.
CREATE OR ALTER VIEW internal.caller_project_permissions
AS
SELECT rules.object_id, rules.permission_type
FROM (
    SELECT own.object_id, own.permission_type, own.sid, own.is_deny
    FROM internal.project_permissions AS own
    UNION ALL
    SELECT project.project_id, CAST(folder.permission_type - 100 AS smallint), folder.sid, folder.is_deny
    FROM internal.folder_permissions AS folder
    JOIN internal.projects AS project ON project.folder_id = folder.object_id
    WHERE folder.permission_type > 100
) AS rules
WHERE rules.sid IN (SELECT sid FROM internal.caller_sids)
GROUP BY rules.object_id, rules.permission_type
HAVING MAX(CAST(rules.is_deny AS int)) = 0;
