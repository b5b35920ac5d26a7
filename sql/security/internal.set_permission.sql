-- Grants (@is_deny 0), denies (1) or revokes (NULL).
CREATE OR ALTER PROCEDURE internal.set_permission
    @object_type smallint,
    @object_id bigint,
    @principal_id int,
    @permission_type smallint,
    @is_deny bit
AS
BEGIN
    SET NOCOUNT ON;
    IF @object_type IS NULL OR @object_id IS NULL OR @principal_id IS NULL OR @permission_type IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @object_type NOT IN (1, 2, 3, 4)
    BEGIN
        EXEC internal.reject 27101, N'object_type', N'Use 1 folder, 2 project, 3 environment or 4 operation.';
        RETURN 1;
    END;
    IF @permission_type NOT IN (1, 2, 4)
        AND NOT (@object_type = 2 AND @permission_type = 3)
        AND NOT (@object_type = 1 AND @permission_type BETWEEN 100 AND 104)
    BEGIN
        EXEC internal.reject 27191, @permission_type, @object_type;
        RETURN 1;
    END;

    DECLARE @sid varbinary(85) = internal.principal_sid(@principal_id), @is_role bit = internal.is_role(@principal_id);
    DECLARE @grantor_sid varbinary(85) = internal.caller_sid();
    IF @sid IS NULL
        EXEC internal.fail 27101, N'principal_id', N'sys.database_principals lists the users and roles.';
    IF internal.may(@object_type, @object_id, 4) = 0 OR NOT (
        (@object_type = 1 AND EXISTS (SELECT 1 FROM internal.folders WHERE folder_id = @object_id))
        OR (@object_type = 2 AND EXISTS (SELECT 1 FROM internal.projects WHERE project_id = @object_id))
        OR (@object_type = 3 AND EXISTS (SELECT 1 FROM internal.environments WHERE environment_id = @object_id))
        OR (@object_type = 4 AND EXISTS (SELECT 1 FROM internal.operations WHERE operation_id = @object_id))
    )
        EXEC internal.fail 27192;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    IF @object_type = 1
    BEGIN
        DELETE FROM internal.folder_permissions
        WHERE object_id = @object_id AND permission_type = @permission_type AND sid = @sid;
        INSERT internal.folder_permissions (sid, object_id, permission_type, is_role, is_deny, grantor_sid)
        SELECT @sid, @object_id, @permission_type, @is_role, @is_deny, @grantor_sid WHERE @is_deny IS NOT NULL;
    END;
    IF @object_type = 2
    BEGIN
        DELETE FROM internal.project_permissions
        WHERE object_id = @object_id AND permission_type = @permission_type AND sid = @sid;
        INSERT internal.project_permissions (sid, object_id, permission_type, is_role, is_deny, grantor_sid)
        SELECT @sid, @object_id, @permission_type, @is_role, @is_deny, @grantor_sid WHERE @is_deny IS NOT NULL;
    END;
    IF @object_type = 3
    BEGIN
        DELETE FROM internal.environment_permissions
        WHERE object_id = @object_id AND permission_type = @permission_type AND sid = @sid;
        INSERT internal.environment_permissions (sid, object_id, permission_type, is_role, is_deny, grantor_sid)
        SELECT @sid, @object_id, @permission_type, @is_role, @is_deny, @grantor_sid WHERE @is_deny IS NOT NULL;
    END;
    IF @object_type = 4
    BEGIN
        DELETE FROM internal.operation_permissions
        WHERE object_id = @object_id AND permission_type = @permission_type AND sid = @sid;
        INSERT internal.operation_permissions (sid, object_id, permission_type, is_role, is_deny, grantor_sid)
        SELECT @sid, @object_id, @permission_type, @is_role, @is_deny, @grantor_sid WHERE @is_deny IS NOT NULL;
    END;
    COMMIT TRANSACTION;
    RETURN 0;
END;
