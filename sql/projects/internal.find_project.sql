-- Finds a project that the caller may read and has one more permission on, else raises @missing_error.
CREATE OR ALTER PROCEDURE internal.find_project
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @permission_type smallint,
    @project_id bigint OUTPUT,
    @missing_error int = 27109
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @folder_id bigint;
    EXEC internal.find_folder @folder_name, @folder_id OUTPUT;
    SET @project_id = (SELECT project_id FROM internal.projects WHERE folder_id = @folder_id AND name = @project_name);
    IF @project_id IS NULL OR internal.may(2, @project_id, 1) = 0 OR internal.may(2, @project_id, @permission_type) = 0
        EXEC internal.fail @missing_error, @project_name;
END;
