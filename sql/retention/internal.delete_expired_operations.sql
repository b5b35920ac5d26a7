-- Deletes one batch of what is past RETENTION_WINDOW, if that is enabled. Returns 1 if it found any.
CREATE OR ALTER PROCEDURE internal.delete_expired_operations
AS
BEGIN
    SET NOCOUNT ON;
    IF EXISTS (SELECT 1 FROM internal.settings WHERE property_name = N'OPERATION_CLEANUP_ENABLED' AND property_value <> N'TRUE')
        RETURN 0;
    DECLARE @days int, @found int, @cutoff datetimeoffset;
    SELECT @days = CAST(property_value AS int) FROM internal.settings WHERE property_name = N'RETENTION_WINDOW';
    SET @cutoff = DATEADD(day, -@days, SYSDATETIMEOFFSET());
    EXEC @found = internal.delete_old_operations @cutoff;
    RETURN @found;
END;
