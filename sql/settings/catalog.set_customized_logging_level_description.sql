-- Describes a logging level.
CREATE OR ALTER PROCEDURE catalog.set_customized_logging_level_description
    @level_name nvarchar(128),
    @level_description nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    IF @level_name IS NULL
    BEGIN
        EXEC internal.reject 27233;
        RETURN 1;
    END;
    IF DATALENGTH(@level_description) > 2048
    BEGIN
        EXEC internal.reject 27101, N'level_description', N'It has at most 1,024 characters.';
        RETURN 1;
    END;
    DECLARE @level_id bigint;
    EXEC internal.find_logging_level @level_name, @level_id OUTPUT;
    UPDATE internal.customized_logging_levels SET description = @level_description WHERE level_id = @level_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_customized_logging_level_description TO ssis_admin;
