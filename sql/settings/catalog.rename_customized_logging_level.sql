-- Renames a logging level, in the server's settings too.
CREATE OR ALTER PROCEDURE catalog.rename_customized_logging_level
    @old_name nvarchar(128),
    @new_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @old_name IS NULL OR @new_name IS NULL
    BEGIN
        EXEC internal.reject 27233;
        RETURN 1;
    END;
    IF internal.is_valid_name(@new_name) = 0
    BEGIN
        EXEC internal.reject 27234, @new_name;
        RETURN 1;
    END;
    DECLARE @level_id bigint;
    EXEC internal.find_logging_level @old_name, @level_id OUTPUT;
    IF EXISTS (SELECT 1 FROM internal.customized_logging_levels WHERE name = @new_name AND level_id <> @level_id)
        EXEC internal.fail 27235, @new_name;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.customized_logging_levels SET name = @new_name WHERE level_id = @level_id;
    UPDATE internal.settings
    SET property_value = @new_name
    WHERE property_name = N'SERVER_CUSTOMIZED_LOGGING_LEVEL' AND property_value = @old_name;
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.rename_customized_logging_level TO ssis_admin;
