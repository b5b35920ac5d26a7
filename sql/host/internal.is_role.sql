-- Whether a principal is a role or a group.
CREATE OR ALTER FUNCTION internal.is_role (@principal_id int)
RETURNS bit
WITH EXECUTE AS 'ssis_module'
AS
BEGIN
    RETURN (SELECT IIF(type IN ('R', 'G', 'X'), 1, 0) FROM sys.database_principals WHERE principal_id = @principal_id);
END;
