-- The grants already say this, but a database-wide GRANT EXECUTE would get past them.
CREATE OR ALTER PROCEDURE internal.require_admin
    @number int = 27140
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM internal.caller WHERE is_admin = 1)
        EXEC internal.fail @number, N'ssis_admin', N'sysadmin';
END;
