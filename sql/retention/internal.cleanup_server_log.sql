-- Deletes every operation that is neither queued nor running.
CREATE OR ALTER PROCEDURE internal.cleanup_server_log
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @found int = 1, @cutoff datetimeoffset = SYSDATETIMEOFFSET();
    WHILE @found = 1
        EXEC @found = internal.delete_old_operations @cutoff;
    RETURN 0;
END;
