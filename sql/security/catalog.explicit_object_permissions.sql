-- Every grant and deny on the objects that the caller may read.
CREATE OR ALTER VIEW catalog.explicit_object_permissions
AS
SELECT
    p.object_type, p.object_id, grantee.principal_id, p.permission_type, p.is_deny, grantor.principal_id AS grantor_id
FROM internal.object_permissions AS p
LEFT JOIN internal.principal_ids() AS grantee ON grantee.sid = p.sid
LEFT JOIN internal.principal_ids() AS grantor ON grantor.sid = p.grantor_sid
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR (p.object_type = 1 AND EXISTS (
        SELECT 1 FROM internal.caller_folder_permissions AS mine
        WHERE mine.object_id = p.object_id AND mine.permission_type = 1
    ))
    OR (p.object_type = 2 AND EXISTS (
        SELECT 1 FROM internal.caller_project_permissions AS mine
        WHERE mine.object_id = p.object_id AND mine.permission_type = 1
    ))
    OR (p.object_type = 3 AND EXISTS (
        SELECT 1 FROM internal.caller_environment_permissions AS mine
        WHERE mine.object_id = p.object_id AND mine.permission_type = 1
    ))
    OR (p.object_type = 4 AND EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = p.object_id AND mine.permission_type = 1
    ));
GO
GRANT SELECT ON catalog.explicit_object_permissions TO public;
