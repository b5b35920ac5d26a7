-- Describes a folder.
CREATE OR ALTER PROCEDURE catalog.set_folder_description
    @folder_name nvarchar(128),
    @folder_description nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL
    BEGIN
        EXEC internal.reject 27189;
        RETURN 1;
    END;
    IF DATALENGTH(@folder_description) > 2048
    BEGIN
        EXEC internal.reject 27101, N'folder_description', N'It has at most 1,024 characters.';
        RETURN 1;
    END;
    EXEC internal.require_admin 27188;

    DECLARE @folder_id bigint;
    EXEC internal.find_folder @folder_name, @folder_id OUTPUT;
    UPDATE internal.folders SET description = @folder_description WHERE folder_id = @folder_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_folder_description TO ssis_admin;
