-- The .ispac of a project version; if it holds secrets, encrypted and with its key.
CREATE OR ALTER PROCEDURE ssis_queue.read_project
    @session_id uniqueidentifier,
    @version bigint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_agent;
    DECLARE @key nvarchar(max);
    DECLARE @sealed_key varbinary(max) = (
        SELECT sealed_key FROM internal.sealed_versions WHERE object_version_lsn = @version
    );
    IF @sealed_key IS NULL
    BEGIN
        SELECT object_data, @key AS stream_key FROM internal.object_versions WHERE object_version_lsn = @version;
        RETURN;
    END;
    EXEC internal.decrypt @sealed_key, @key OUTPUT;
    SELECT encrypted_data, @key AS stream_key FROM internal.sealed_versions WHERE object_version_lsn = @version;
END;
GO
GRANT EXECUTE ON ssis_queue.read_project TO ssis_agent;
