-- Changes a setting.
CREATE OR ALTER PROCEDURE catalog.configure_catalog
    @property_name nvarchar(255),
    @property_value nvarchar(255)
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @property_name IS NULL OR @property_value IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    EXEC internal.require_admin;

    DECLARE @name nvarchar(255) = UPPER(@property_name COLLATE SQL_Latin1_General_CP1_CI_AS);
    DECLARE @value nvarchar(255) = UPPER(@property_value COLLATE SQL_Latin1_General_CP1_CI_AS);
    DECLARE @number int = IIF(@value = N'', NULL, TRY_CONVERT(int, @value)), @level_name nvarchar(256);
    DECLARE @allowed nvarchar(200) = CASE
        WHEN @name = N'DEFAULT_EXECUTION_MODE' THEN IIF(@number IN (0, 1), N'', N'Use 0 or 1.')
        WHEN @name = N'MAX_PROJECT_VERSIONS' THEN IIF(@number BETWEEN 1 AND 9999, N'', N'Use 1 to 9999.')
        WHEN @name = N'RETENTION_WINDOW' THEN IIF(@number BETWEEN 1 AND 3650, N'', N'Use 1 to 3650 days.')
        WHEN @name IN (N'OPERATION_CLEANUP_ENABLED', N'VERSION_CLEANUP_ENABLED')
            THEN IIF(@value IN (N'TRUE', N'FALSE'), N'', N'Use TRUE or FALSE.')
        WHEN @name = N'SERVER_LOGGING_LEVEL' THEN IIF(@number IS NOT NULL, N'', N'Use 0 to 4, or 100.')
        WHEN @name = N'SERVER_OPERATION_ENCRYPTION_LEVEL' THEN IIF(@number IN (1, 2), N'', N'Use 1 or 2.')
        WHEN @name IN (N'ENCRYPTION_ALGORITHM', N'SERVER_CUSTOMIZED_LOGGING_LEVEL') THEN N''
    END;
    IF @allowed IS NULL
    BEGIN
        EXEC internal.reject 27101, N'property_name', N'There is no such property, or it is read-only.';
        RETURN 1;
    END;
    IF @allowed <> N''
    BEGIN
        EXEC internal.reject 27101, N'property_value', @allowed;
        RETURN 1;
    END;
    IF @name = N'SERVER_LOGGING_LEVEL' AND @number NOT IN (0, 1, 2, 3, 4, 100)
    BEGIN
        EXEC internal.reject 27217, @number;
        RETURN 1;
    END;
    SET @value = ISNULL(CAST(@number AS nvarchar(255)), @value);

    IF @name IN (N'ENCRYPTION_ALGORITHM', N'SERVER_OPERATION_ENCRYPTION_LEVEL')
        AND NOT EXISTS (SELECT 1 FROM internal.settings WHERE property_name = @name AND property_value = @value)
        EXEC internal.fail 27162, @name;
    SELECT @level_name = property_value FROM internal.settings WHERE property_name = N'SERVER_CUSTOMIZED_LOGGING_LEVEL';
    IF @name = N'SERVER_LOGGING_LEVEL' AND @number = 100 AND @level_name = N''
        EXEC internal.fail 27241;
    IF @name = N'SERVER_CUSTOMIZED_LOGGING_LEVEL' AND @value <> N''
    BEGIN
        SET @value = (SELECT name FROM internal.customized_logging_levels WHERE name = @property_value);
        IF @value IS NULL
            EXEC internal.fail 27237, @property_value;
    END;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.settings SET property_value = @value WHERE property_name = @name;
    IF @name = N'SERVER_CUSTOMIZED_LOGGING_LEVEL'
        UPDATE internal.settings
        SET property_value = IIF(@value = N'', N'1', N'100')
        WHERE property_name = N'SERVER_LOGGING_LEVEL' AND (@value <> N'' OR property_value = N'100');
    EXEC internal.log_operation 1000, NULL, NULL, @name, 7;
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.configure_catalog TO ssis_admin;
