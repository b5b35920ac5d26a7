-- Deletes all versions past MAX_PROJECT_VERSIONS. Agents do so by themselves; maintenance scripts call this.
CREATE OR ALTER PROCEDURE internal.cleanup_server_project_version
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @found int = 1;
    WHILE @found = 1
        EXEC @found = internal.delete_old_version;
    EXEC internal.log_operation 2, NULL, NULL, NULL, 7;
    RETURN 0;
END;
