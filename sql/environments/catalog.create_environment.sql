-- Creates an environment, which its creator may read, change and share.
CREATE OR ALTER PROCEDURE catalog.create_environment
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @environment_description nvarchar(1024) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @folder_name IS NULL OR @environment_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF internal.is_valid_name(@environment_name) = 0
    BEGIN
        EXEC internal.reject 27142, @environment_name;
        RETURN 1;
    END;

    DECLARE @folder_id bigint, @environment_id bigint, @sid varbinary(85) = internal.caller_sid();
    EXEC internal.find_folder @folder_name, @folder_id OUTPUT;
    IF internal.may(1, @folder_id, 100) = 0
        EXEC internal.fail 27209, @folder_name;
    IF EXISTS (SELECT 1 FROM internal.environments WHERE folder_id = @folder_id AND environment_name = @environment_name)
        EXEC internal.fail 27157, @environment_name;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    INSERT internal.environments (environment_name, folder_id, description, created_by_sid, created_by_name, created_time)
    VALUES (
        @environment_name, @folder_id, @environment_description, @sid, ISNULL(SUSER_SNAME(), USER_NAME()),
        SYSDATETIMEOFFSET()
    );
    SET @environment_id = SCOPE_IDENTITY();
    INSERT internal.environment_permissions (sid, object_id, permission_type, is_role, is_deny, grantor_sid)
    SELECT @sid, @environment_id, given.permission_type, 0, 0, @sid FROM (VALUES (1), (2), (4)) AS given (permission_type);
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.create_environment TO public;
