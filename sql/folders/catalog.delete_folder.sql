-- Deletes an empty folder.
CREATE OR ALTER PROCEDURE catalog.delete_folder
    @folder_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL
    BEGIN
        EXEC internal.reject 27189;
        RETURN 1;
    END;
    EXEC internal.require_admin 27188;

    DECLARE @folder_id bigint;
    EXEC internal.find_folder @folder_name, @folder_id OUTPUT;
    IF EXISTS (SELECT 1 FROM internal.projects WHERE folder_id = @folder_id)
        OR EXISTS (SELECT 1 FROM internal.environments WHERE folder_id = @folder_id)
        OR EXISTS (SELECT 1 FROM internal.deployments WHERE folder_id = @folder_id)
        EXEC internal.fail 27196, @folder_name;
    DELETE FROM internal.folders WHERE folder_id = @folder_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.delete_folder TO ssis_admin;
