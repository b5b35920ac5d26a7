-- Renames an environment. References keep the old name.
CREATE OR ALTER PROCEDURE catalog.rename_environment
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @new_environment_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL OR @new_environment_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF internal.is_valid_name(@new_environment_name) = 0
    BEGIN
        EXEC internal.reject 27142, @new_environment_name;
        RETURN 1;
    END;

    DECLARE @environment_id bigint;
    EXEC internal.find_environment @folder_name, @environment_name, 2, @environment_id OUTPUT;
    IF EXISTS (
        SELECT 1
        FROM internal.environments AS this
        JOIN internal.environments AS other ON other.folder_id = this.folder_id
        WHERE this.environment_id = @environment_id
            AND other.environment_id <> @environment_id AND other.environment_name = @new_environment_name
    )
        EXEC internal.fail 27157, @new_environment_name;
    UPDATE internal.environments SET environment_name = @new_environment_name WHERE environment_id = @environment_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.rename_environment TO public;
