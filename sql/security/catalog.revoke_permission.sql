-- Removes a grant or a deny.
CREATE OR ALTER PROCEDURE catalog.revoke_permission
    @object_type smallint,
    @object_id bigint,
    @principal_id int,
    @permission_type smallint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @result int;
    EXEC @result = internal.set_permission @object_type, @object_id, @principal_id, @permission_type, NULL;
    RETURN @result;
END;
GO
GRANT EXECUTE ON catalog.revoke_permission TO public;
