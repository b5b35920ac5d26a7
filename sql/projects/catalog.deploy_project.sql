-- Deploys an .ispac as a project's new version, and waits until an agent has read it.
CREATE OR ALTER PROCEDURE catalog.deploy_project
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @project_stream varbinary(max),
    @operation_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @folder_name IS NULL OR @project_name IS NULL OR @project_stream IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF internal.is_valid_name(@project_name) = 0
    BEGIN
        EXEC internal.reject 27145, @project_name;
        RETURN 1;
    END;

    DECLARE @folder_id bigint, @project_id bigint, @no_packages catalog.Package_Table_Type;
    EXEC internal.find_folder @folder_name, @folder_id OUTPUT;
    IF EXISTS (SELECT 1 FROM internal.projects WHERE folder_id = @folder_id AND name = @project_name)
        EXEC internal.find_project @folder_name, @project_name, 2, @project_id OUTPUT;
    ELSE IF internal.may(1, @folder_id, 100) = 0
        EXEC internal.fail 27206, @folder_name;

    EXEC internal.queue_deployment
        101, @folder_id, @folder_name, @project_id, @project_name, @project_stream, @no_packages, @operation_id OUTPUT;
    EXEC internal.wait_for_deployment @operation_id, 27203;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.deploy_project TO public;
