-- The reverse of internal.principal_sid, for all at once: a scalar function would read the principals for each row.
CREATE OR ALTER FUNCTION internal.principal_ids ()
RETURNS @ids TABLE (sid varbinary(85) NOT NULL, principal_id int NOT NULL)
WITH EXECUTE AS 'ssis_module'
AS
BEGIN
    INSERT @ids (sid, principal_id)
    SELECT sid, MIN(principal_id) FROM sys.database_principals WHERE sid IS NOT NULL GROUP BY sid;
    RETURN;
END;
