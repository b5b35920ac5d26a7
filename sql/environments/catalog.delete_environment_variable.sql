-- Deletes a variable.
CREATE OR ALTER PROCEDURE catalog.delete_environment_variable
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @variable_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL OR @variable_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @variable_id bigint;
    EXEC internal.find_variable @folder_name, @environment_name, @variable_name, @variable_id OUTPUT;
    DELETE FROM internal.environment_variables WHERE variable_id = @variable_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.delete_environment_variable TO public;
