-- Adds or replaces packages as a new version of a project, and waits until an agent has read them.
CREATE OR ALTER PROCEDURE catalog.deploy_packages
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @packages_table catalog.Package_Table_Type READONLY,
    @operation_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @folder_name IS NULL OR @project_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF NOT EXISTS (SELECT 1 FROM @packages_table) OR EXISTS (SELECT 1 FROM @packages_table WHERE package_data IS NULL)
    BEGIN
        EXEC internal.reject 27101, N'packages_table', N'It needs a name and the bytes of each package.';
        RETURN 1;
    END;

    DECLARE @folder_id bigint, @project_id bigint;
    EXEC internal.find_folder @folder_name, @folder_id OUTPUT;
    EXEC internal.find_project @folder_name, @project_name, 2, @project_id OUTPUT, 27187;
    EXEC internal.queue_deployment
        102, @folder_id, @folder_name, @project_id, @project_name, NULL, @packages_table, @operation_id OUTPUT;
    EXEC internal.wait_for_deployment @operation_id, 27231;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.deploy_packages TO public;
