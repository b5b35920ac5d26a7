-- An ordinary user sees few rows of sys.database_principals, yet may grant to any of them.
CREATE OR ALTER FUNCTION internal.principal_sid (@principal_id int)
RETURNS varbinary(85)
WITH EXECUTE AS 'ssis_module'
AS
BEGIN
    RETURN (SELECT sid FROM sys.database_principals WHERE principal_id = @principal_id);
END;
