-- The caller's login. Azure SQL Database does not promise one under EXECUTE AS, so the user stands in.
CREATE OR ALTER FUNCTION internal.caller_sid ()
RETURNS varbinary(85)
AS
BEGIN
    RETURN COALESCE(SUSER_SID(), internal.principal_sid(DATABASE_PRINCIPAL_ID()));
END;
