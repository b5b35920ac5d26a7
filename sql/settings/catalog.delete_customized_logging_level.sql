-- Deletes a logging level. If it was the server's, that becomes Basic.
CREATE OR ALTER PROCEDURE catalog.delete_customized_logging_level
    @level_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @level_name IS NULL
    BEGIN
        EXEC internal.reject 27233;
        RETURN 1;
    END;
    DECLARE @level_id bigint;
    EXEC internal.find_logging_level @level_name, @level_id OUTPUT;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    DELETE FROM internal.customized_logging_levels WHERE level_id = @level_id;
    IF EXISTS (
        SELECT 1 FROM internal.settings
        WHERE property_name = N'SERVER_CUSTOMIZED_LOGGING_LEVEL' AND property_value = @level_name
    )
        EXEC catalog.configure_catalog N'SERVER_CUSTOMIZED_LOGGING_LEVEL', N'';
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.delete_customized_logging_level TO ssis_admin;
