-- The sid of an owner's login, as far as it can be known: Azure SQL Database refuses SUSER_SID with an argument.
CREATE OR ALTER FUNCTION internal.owner_sid (@name nvarchar(128))
RETURNS varbinary(85)
AS
BEGIN
    RETURN CASE WHEN @name = SUSER_SNAME() THEN SUSER_SID() WHEN @name = N'sa' THEN 0x01 END;
END;
