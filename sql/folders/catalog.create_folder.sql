-- Creates a folder.
CREATE OR ALTER PROCEDURE catalog.create_folder
    @folder_name nvarchar(128),
    @folder_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL
    BEGIN
        EXEC internal.reject 27189;
        RETURN 1;
    END;
    IF internal.is_valid_name(@folder_name) = 0
    BEGIN
        EXEC internal.reject 27199, @folder_name;
        RETURN 1;
    END;
    EXEC internal.require_admin 27188;

    INSERT internal.folders (name, created_by_sid, created_by_name, created_time)
    SELECT @folder_name, internal.caller_sid(), ISNULL(SUSER_SNAME(), USER_NAME()), SYSDATETIMEOFFSET()
    WHERE NOT EXISTS (SELECT 1 FROM internal.folders WITH (UPDLOCK, HOLDLOCK) WHERE name = @folder_name);
    IF @@ROWCOUNT = 0
        EXEC internal.fail 27190, @folder_name;
    SET @folder_id = SCOPE_IDENTITY();
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.create_folder TO ssis_admin;
