-- The reverse of internal.principal_sid.
CREATE OR ALTER FUNCTION internal.principal_id (@sid varbinary(85))
RETURNS int
WITH EXECUTE AS 'ssis_module'
AS
BEGIN
    RETURN (SELECT MIN(principal_id) FROM sys.database_principals WHERE sid = @sid);
END;
