-- Denies a permission, which beats any grant to the principal's roles.
CREATE OR ALTER PROCEDURE catalog.deny_permission
    @object_type smallint,
    @object_id bigint,
    @principal_id int,
    @permission_type smallint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @result int;
    EXEC @result = internal.set_permission @object_type, @object_id, @principal_id, @permission_type, 1;
    RETURN @result;
END;
GO
GRANT EXECUTE ON catalog.deny_permission TO public;
