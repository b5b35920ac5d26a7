-- Whether the caller has a permission on a folder (1), project (2), environment (3) or operation (4).
CREATE OR ALTER FUNCTION internal.may (@object_type smallint, @object_id bigint, @permission_type smallint)
RETURNS bit
AS
BEGIN
    IF EXISTS (SELECT 1 FROM internal.caller WHERE is_admin = 1)
        RETURN 1;
    IF @object_type = 1
        RETURN IIF(EXISTS (
            SELECT 1 FROM internal.caller_folder_permissions
            WHERE object_id = @object_id AND permission_type = @permission_type
        ), 1, 0);
    IF @object_type = 2
        RETURN IIF(EXISTS (
            SELECT 1 FROM internal.caller_project_permissions
            WHERE object_id = @object_id AND permission_type = @permission_type
        ), 1, 0);
    IF @object_type = 3
        RETURN IIF(EXISTS (
            SELECT 1 FROM internal.caller_environment_permissions
            WHERE object_id = @object_id AND permission_type = @permission_type
        ), 1, 0);
    RETURN IIF(EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions
        WHERE object_id = @object_id AND permission_type = @permission_type
    ), 1, 0);
END;
