-- Deletes an environment with its variables. References to it stay, and dangle.
CREATE OR ALTER PROCEDURE catalog.delete_environment
    @folder_name nvarchar(128),
    @environment_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @environment_id bigint;
    EXEC internal.find_environment @folder_name, @environment_name, 2, @environment_id OUTPUT;
    DELETE FROM internal.environments WHERE environment_id = @environment_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.delete_environment TO public;
