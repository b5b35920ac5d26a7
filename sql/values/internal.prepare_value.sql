-- Checks a value against its data type, and returns it as it is to be stored: sealed, if it is sensitive.
-- No query may name a parameter that can hold a secret: cached plans and the Query Store keep its first value.
CREATE OR ALTER PROCEDURE internal.prepare_value
    @data_type nvarchar(128),
    @sensitive bit,
    @value sql_variant,
    @plain sql_variant OUTPUT,
    @sealed varbinary(max) OUTPUT,
    @base_type nvarchar(128) OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET @base_type = CAST(SQL_VARIANT_PROPERTY(@value, 'BaseType') AS nvarchar(128));
    IF NOT EXISTS (
        SELECT 1 FROM internal.data_type_mapping WHERE ssis_data_type = @data_type AND sql_data_type = @base_type
    )
        EXEC internal.fail 27147, @data_type, @base_type;
    -- A sql_variant holds 8,000 bytes of char, and casting that to nvarchar would cut it without an error.
    IF @sensitive = 1 AND @base_type = N'char' AND DATALENGTH(@value) > 4000
        EXEC internal.refuse N'The sensitive value is longer than 4,000 characters.';

    IF @data_type IN (N'Byte', N'SByte', N'Int16', N'Int32')
    BEGIN
        DECLARE @whole bigint = CAST(@value AS bigint), @narrowed int;
        BEGIN TRY
            -- The engine's overflow error quotes the value, so a sensitive one is only tried.
            SET @narrowed = CASE
                WHEN @data_type = N'Int32' THEN TRY_CONVERT(int, @whole)
                WHEN @data_type = N'Byte' THEN TRY_CONVERT(tinyint, @whole)
                ELSE TRY_CONVERT(smallint, @whole)
            END;
            IF @narrowed IS NULL AND @sensitive = 0
                SET @narrowed = CASE
                    WHEN @data_type = N'Int32' THEN CAST(@whole AS int)
                    WHEN @data_type = N'Byte' THEN CAST(@whole AS tinyint)
                    ELSE CAST(@whole AS smallint)
                END;
        END TRY
        BEGIN CATCH
            THROW;
        END CATCH;
        IF @narrowed IS NULL
            EXEC internal.refuse N'Arithmetic overflow: the value does not fit the data type {1}.', @data_type;
    END;

    IF @sensitive = 1
    BEGIN
        DECLARE @text nvarchar(max) = internal.value_text(@value);
        EXEC internal.encrypt @text, @sealed OUTPUT;
    END;
    ELSE
        SET @plain = @value;
END;
