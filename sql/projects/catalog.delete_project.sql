-- Deletes a project with its versions, values and references. Its executions stay.
CREATE OR ALTER PROCEDURE catalog.delete_project
    @folder_name nvarchar(128),
    @project_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @project_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @project_id bigint;
    EXEC internal.find_project @folder_name, @project_name, 2, @project_id OUTPUT;
    DELETE FROM internal.projects WHERE project_id = @project_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.delete_project TO public;
