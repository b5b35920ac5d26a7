-- Changes a logging level's PROFILE_VALUE or EVENTS_VALUE.
CREATE OR ALTER PROCEDURE catalog.set_customized_logging_level_value
    @level_name nvarchar(128),
    @property_name nvarchar(128),
    @property_value bigint
AS
BEGIN
    SET NOCOUNT ON;
    IF @level_name IS NULL
    BEGIN
        EXEC internal.reject 27233;
        RETURN 1;
    END;
    IF @property_name IS NULL OR @property_value IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    SET @property_name = UPPER(@property_name COLLATE SQL_Latin1_General_CP1_CI_AS);
    IF @property_name NOT IN (N'PROFILE_VALUE', N'EVENTS_VALUE')
    BEGIN
        EXEC internal.reject 27101, N'property_name', N'Use PROFILE_VALUE or EVENTS_VALUE.';
        RETURN 1;
    END;
    IF @property_value < 0
    BEGIN
        EXEC internal.reject 27240;
        RETURN 1;
    END;

    DECLARE @level_id bigint;
    EXEC internal.find_logging_level @level_name, @level_id OUTPUT;
    UPDATE internal.customized_logging_levels
    SET profile_value = IIF(@property_name = N'PROFILE_VALUE', @property_value, profile_value),
        events_value = IIF(@property_name = N'EVENTS_VALUE', @property_value, events_value)
    WHERE level_id = @level_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_customized_logging_level_value TO ssis_admin;
