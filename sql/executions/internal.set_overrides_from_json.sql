-- Sets an execution's property overrides from a JSON object. A path that starts with $Sensitive:: is sealed.
CREATE OR ALTER PROCEDURE internal.set_overrides_from_json
    @execution_id bigint,
    @overrides nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @given TABLE (n int IDENTITY(1, 1) PRIMARY KEY, property_path nvarchar(4000), value nvarchar(max));
    DECLARE @n int, @path nvarchar(4000), @text nvarchar(max), @sensitive bit;
    DECLARE @json nvarchar(max) = @overrides;  -- A cached plan would keep a parameter's value.
    INSERT @given (property_path, value) SELECT j.[key], j.value FROM OPENJSON(@json) AS j;

    SET @n = (SELECT MIN(n) FROM @given);
    WHILE @n IS NOT NULL
    BEGIN
        SELECT @path = property_path, @text = value FROM @given WHERE n = @n;
        SET @sensitive = IIF(LOWER(LEFT(@path, 12)) = N'$sensitive::', 1, 0);
        IF @sensitive = 1
            SET @path = SUBSTRING(@path, 13, 4000);
        EXEC catalog.set_execution_property_override_value @execution_id, @path, @text, @sensitive;
        SET @n = (SELECT MIN(n) FROM @given WHERE n > @n);
    END;
END;
