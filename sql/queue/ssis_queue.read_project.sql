-- The .ispac of a project version.
CREATE OR ALTER PROCEDURE ssis_queue.read_project
    @session_id uniqueidentifier,
    @version bigint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_agent;
    SELECT object_data FROM internal.object_versions WHERE object_version_lsn = @version;
END;
GO
GRANT EXECUTE ON ssis_queue.read_project TO ssis_agent;
