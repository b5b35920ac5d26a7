-- Waits.
CREATE OR ALTER PROCEDURE internal.pause
    @milliseconds int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @delay datetime = DATEADD(millisecond, @milliseconds, CAST('19000101' AS datetime));
    WAITFOR DELAY @delay;
END;
