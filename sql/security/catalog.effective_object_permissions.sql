-- The caller's own permissions.
CREATE OR ALTER VIEW catalog.effective_object_permissions
AS
SELECT CAST(1 AS smallint) AS object_type, object_id, permission_type FROM internal.caller_folder_permissions
UNION
SELECT CAST(2 AS smallint), object_id, permission_type FROM internal.caller_project_permissions
UNION
SELECT CAST(3 AS smallint), object_id, permission_type FROM internal.caller_environment_permissions
UNION
SELECT CAST(4 AS smallint), object_id, permission_type FROM internal.caller_operation_permissions;
GO
GRANT SELECT ON catalog.effective_object_permissions TO public;
