-- Deletes one small batch of old operations, versions or leftovers, and returns whether to call again.
CREATE OR ALTER PROCEDURE ssis_queue.clean_up
    @session_id uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @found int;
    EXEC @found = internal.delete_expired_operations;
    IF @found = 0
        EXEC @found = internal.delete_old_version;
    IF @found = 0
    BEGIN
        DELETE TOP (1000) FROM internal.executables
        WHERE project_version_lsn NOT IN (SELECT object_version_lsn FROM internal.object_versions)
            AND NOT EXISTS (
                SELECT 1 FROM internal.executable_statistics AS s WHERE s.executable_id = internal.executables.executable_id
            );
        SET @found = IIF(@@ROWCOUNT = 1000, 1, 0);
    END;
    SELECT @found AS found;
END;
GO
GRANT EXECUTE ON ssis_queue.clean_up TO ssis_agent;
