-- Reads text as a value of an SSIS data type. NULL means that it is none.
CREATE OR ALTER FUNCTION internal.value_from_text (@text nvarchar(4000), @data_type nvarchar(128))
RETURNS sql_variant
AS
BEGIN
    IF @data_type = N'String'
        RETURN CAST(@text AS sql_variant);
    -- SQL Server would read these as 0 or as a day in 1900.
    IF @text IS NULL OR LTRIM(@text) IN (N'', N'+', N'-', N'.')
        RETURN NULL;
    IF @data_type = N'Boolean'
        RETURN CASE
            WHEN LOWER(@text) IN (N'true', N'1') THEN CAST(CAST(1 AS bit) AS sql_variant)
            WHEN LOWER(@text) IN (N'false', N'0') THEN CAST(CAST(0 AS bit) AS sql_variant)
        END;
    -- Only a date that starts with its year means the same in every language, and DateTime has no offset.
    IF @data_type = N'DateTime'
        RETURN IIF(
            @text LIKE N'[0-9][0-9][0-9][0-9]_%' AND @text NOT LIKE N'%:%[-+Zz]%',
            CAST(TRY_CONVERT(datetime2, @text) AS sql_variant),
            NULL
        );
    IF @data_type = N'Single'
        RETURN CAST(TRY_CONVERT(real, @text) AS sql_variant);
    IF @data_type = N'Double'
        RETURN CAST(TRY_CONVERT(float, @text) AS sql_variant);
    IF @data_type = N'Decimal'
    BEGIN
        IF TRY_CONVERT(decimal(38, 18), @text) IS NULL
            RETURN CAST(TRY_CONVERT(decimal(38, 9), @text) AS sql_variant);
        IF TRY_CONVERT(decimal(38, 28), @text) <> TRY_CONVERT(decimal(38, 28), TRY_CONVERT(decimal(38, 18), @text))
            RETURN CAST(TRY_CONVERT(decimal(38, 28), @text) AS sql_variant);
        RETURN CAST(TRY_CONVERT(decimal(38, 18), @text) AS sql_variant);
    END;

    DECLARE @whole bigint = TRY_CONVERT(bigint, @text);
    IF @data_type = N'UInt64' AND @whole IS NULL AND @text NOT LIKE N'%[^0-9]%'
        RETURN CAST(TRY_CONVERT(decimal(20, 0), @text) AS sql_variant);
    RETURN CASE
        WHEN @data_type = N'Byte' AND @whole BETWEEN 0 AND 255 THEN CAST(CAST(@whole AS tinyint) AS sql_variant)
        WHEN @data_type = N'SByte' AND @whole BETWEEN -128 AND 127 THEN CAST(CAST(@whole AS smallint) AS sql_variant)
        WHEN @data_type = N'Int16' THEN CAST(TRY_CONVERT(smallint, @whole) AS sql_variant)
        WHEN @data_type = N'Int32' THEN CAST(TRY_CONVERT(int, @whole) AS sql_variant)
        WHEN @data_type = N'UInt32' AND @whole BETWEEN 0 AND 4294967295 THEN CAST(@whole AS sql_variant)
        WHEN @data_type = N'Int64' OR (@data_type = N'UInt64' AND @whole >= 0) THEN CAST(@whole AS sql_variant)
    END;
END;
