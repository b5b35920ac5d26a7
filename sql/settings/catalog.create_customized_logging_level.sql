-- Creates a logging level from bits for the statistics and for the events.
CREATE OR ALTER PROCEDURE catalog.create_customized_logging_level
    @level_name nvarchar(128),
    @level_description nvarchar(max) = NULL,
    @profile_value bigint = 0,
    @events_value bigint = 0,
    @level_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    IF @level_name IS NULL
    BEGIN
        EXEC internal.reject 27233;
        RETURN 1;
    END;
    IF @profile_value IS NULL OR @events_value IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF internal.is_valid_name(@level_name) = 0
    BEGIN
        EXEC internal.reject 27234, @level_name;
        RETURN 1;
    END;
    IF @profile_value < 0 OR @events_value < 0
    BEGIN
        EXEC internal.reject 27240;
        RETURN 1;
    END;
    IF DATALENGTH(@level_description) > 2048
    BEGIN
        EXEC internal.reject 27101, N'level_description', N'It has at most 1,024 characters.';
        RETURN 1;
    END;
    EXEC internal.require_admin;
    IF EXISTS (SELECT 1 FROM internal.customized_logging_levels WHERE name = @level_name)
        EXEC internal.fail 27235, @level_name;

    INSERT internal.customized_logging_levels (
        name, description, profile_value, events_value, created_by_sid, created_by_name, created_time
    )
    VALUES (
        @level_name, @level_description, @profile_value, @events_value, internal.caller_sid(), ISNULL(SUSER_SNAME(), USER_NAME()),
        SYSDATETIMEOFFSET()
    );
    SET @level_id = SCOPE_IDENTITY();
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.create_customized_logging_level TO ssis_admin;
