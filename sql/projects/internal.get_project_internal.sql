-- Returns any version of a project as an .ispac. Export scripts call it.
CREATE OR ALTER PROCEDURE internal.get_project_internal
    @project_version_lsn bigint,
    @project_id bigint,
    @project_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF internal.may(2, @project_id, 1) = 0 OR NOT EXISTS (
        SELECT 1 FROM internal.object_versions WHERE object_version_lsn = @project_version_lsn AND object_id = @project_id
    )
        EXEC internal.fail 27109, @project_name;
    SELECT object_data AS project_stream FROM internal.object_versions WHERE object_version_lsn = @project_version_lsn;
    RETURN 0;
END;
