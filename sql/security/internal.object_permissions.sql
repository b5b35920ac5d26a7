-- The four tables of permissions as one.
CREATE OR ALTER VIEW internal.object_permissions
AS
SELECT CAST(1 AS smallint) AS object_type, object_id, sid, permission_type, is_role, is_deny, grantor_sid
FROM internal.folder_permissions
UNION ALL
SELECT CAST(2 AS smallint), object_id, sid, permission_type, is_role, is_deny, grantor_sid
FROM internal.project_permissions
UNION ALL
SELECT CAST(3 AS smallint), object_id, sid, permission_type, is_role, is_deny, grantor_sid
FROM internal.environment_permissions
UNION ALL
SELECT CAST(4 AS smallint), object_id, sid, permission_type, is_role, is_deny, grantor_sid
FROM internal.operation_permissions;
