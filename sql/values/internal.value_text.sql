-- Spells a value so that internal.value_from_text reads it back, whatever the session's language.
CREATE OR ALTER FUNCTION internal.value_text (@value sql_variant)
RETURNS nvarchar(4000)
AS
BEGIN
    DECLARE @base_type nvarchar(128) = CAST(SQL_VARIANT_PROPERTY(@value, 'BaseType') AS nvarchar(128));
    IF @base_type IN (N'datetime', N'datetime2', N'smalldatetime')
        RETURN CONVERT(nvarchar(40), CAST(@value AS datetime2), 126);
    IF @base_type IN (N'float', N'real')
    BEGIN
        DECLARE @number float = CAST(@value AS float);
        DECLARE @short nvarchar(40) = CAST(@number AS nvarchar(40));
        RETURN IIF(CAST(@short AS float) = @number, @short, CONVERT(varchar(40), @number, 3));
    END;
    RETURN CAST(@value AS nvarchar(4000));
END;
