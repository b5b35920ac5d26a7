-- Deletes a reference.
CREATE OR ALTER PROCEDURE catalog.delete_environment_reference
    @reference_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    IF @reference_id IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @project_id bigint = (SELECT project_id FROM catalog.environment_references WHERE reference_id = @reference_id);
    IF @project_id IS NULL
        EXEC internal.fail 27114, @reference_id;
    IF internal.may(2, @project_id, 2) = 0
        EXEC internal.fail 27194;
    DELETE FROM internal.environment_references WHERE reference_id = @reference_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.delete_environment_reference TO public;
