-- Deletes all that is past RETENTION_WINDOW. Agents do so by themselves; maintenance scripts call this.
CREATE OR ALTER PROCEDURE internal.cleanup_server_retention_window
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @found int = 1;
    WHILE @found = 1
        EXEC @found = internal.delete_expired_operations;
    EXEC internal.log_operation 2, NULL, NULL, NULL, 7;
    RETURN 0;
END;
