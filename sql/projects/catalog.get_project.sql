-- Returns a project's current version as an .ispac, without its secrets.
CREATE OR ALTER PROCEDURE catalog.get_project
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
    EXEC internal.find_project @folder_name, @project_name, 1, @project_id OUTPUT;
    SELECT v.object_data AS project_stream
    FROM internal.projects AS p
    JOIN internal.object_versions AS v ON v.object_version_lsn = p.object_version_lsn
    WHERE p.project_id = @project_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.get_project TO public;
