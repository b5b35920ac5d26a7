-- Grants a permission, in place of any deny.
CREATE OR ALTER PROCEDURE catalog.grant_permission
    @object_type smallint,
    @object_id bigint,
    @principal_id int,
    @permission_type smallint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @result int;
    EXEC @result = internal.set_permission @object_type, @object_id, @principal_id, @permission_type, 0;
    RETURN @result;
END;
GO
GRANT EXECUTE ON catalog.grant_permission TO public;
