-- Checks that a project may take a reference: to an environment that the caller may read, and only once.
CREATE OR ALTER PROCEDURE internal.check_reference
    @project_id bigint,
    @reference_id bigint,
    @environment_folder_name nvarchar(128),
    @environment_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (
        SELECT 1
        FROM catalog.environments AS e
        JOIN internal.folders AS f ON f.folder_id = e.folder_id
        JOIN internal.projects AS p ON p.project_id = @project_id
        WHERE e.name = @environment_name
            AND (f.name = @environment_folder_name OR (@environment_folder_name IS NULL AND f.folder_id = p.folder_id))
    )
        EXEC internal.fail 27182, @environment_name;
    IF EXISTS (
        SELECT 1 FROM internal.environment_references
        WHERE project_id = @project_id AND reference_id <> ISNULL(@reference_id, 0) AND environment_name = @environment_name
            AND ISNULL(environment_folder_name, N'') = ISNULL(@environment_folder_name, N'')
    )
        EXEC internal.fail 27204;
END;
