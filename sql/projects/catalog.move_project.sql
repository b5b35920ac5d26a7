-- Moves a project. Its relative references then look in the new folder.
CREATE OR ALTER PROCEDURE catalog.move_project
    @source_folder nvarchar(128),
    @project_name nvarchar(128),
    @destination_folder nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @source_folder IS NULL OR @project_name IS NULL OR @destination_folder IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @project_id bigint, @folder_id bigint;
    EXEC internal.find_project @source_folder, @project_name, 2, @project_id OUTPUT;
    EXEC internal.find_folder @destination_folder, @folder_id OUTPUT, 27115;
    IF internal.may(1, @folder_id, 100) = 0
        EXEC internal.fail 27223, @destination_folder;
    IF EXISTS (SELECT 1 FROM internal.projects WHERE folder_id = @folder_id AND name = @project_name)
        EXEC internal.fail 27181, @project_name;
    UPDATE internal.projects SET folder_id = @folder_id WHERE project_id = @project_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.move_project TO public;
