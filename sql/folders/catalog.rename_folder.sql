-- Renames a folder. Absolute references keep the old name.
CREATE OR ALTER PROCEDURE catalog.rename_folder
    @old_name nvarchar(128),
    @new_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @old_name IS NULL OR @new_name IS NULL
    BEGIN
        EXEC internal.reject 27189;
        RETURN 1;
    END;
    IF internal.is_valid_name(@new_name) = 0
    BEGIN
        EXEC internal.reject 27199, @new_name;
        RETURN 1;
    END;
    EXEC internal.require_admin 27188;

    DECLARE @folder_id bigint;
    EXEC internal.find_folder @old_name, @folder_id OUTPUT;
    IF EXISTS (SELECT 1 FROM internal.folders WHERE name = @new_name AND folder_id <> @folder_id)
        EXEC internal.fail 27129, @new_name;
    UPDATE internal.folders SET name = @new_name WHERE folder_id = @folder_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.rename_folder TO ssis_admin;
