-- Sets an execution's parameters from a JSON object, reading each value as its parameter's type. A name is a package
-- parameter's, else a project parameter's, unless it starts with $Package::, $Project:: or $ServerOption::.
CREATE OR ALTER PROCEDURE internal.set_values_from_json
    @execution_id bigint,
    @parameters nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @given TABLE (n int IDENTITY(1, 1) PRIMARY KEY, name nvarchar(4000), value nvarchar(max), json_type int);
    DECLARE @n int, @key nvarchar(4000), @name nvarchar(4000), @text nvarchar(max), @json_type int, @prefix nvarchar(4000);
    DECLARE @wanted_type smallint, @object_type smallint, @data_type nvarchar(128), @value sql_variant;
    DECLARE @json nvarchar(max) = @parameters;  -- A cached plan would keep a parameter's value.

    -- The name of a customized level can be set only after the level.
    INSERT @given (name, value, json_type)
    SELECT j.[key], j.value, j.type FROM OPENJSON(@json) AS j
    ORDER BY IIF(j.[key] LIKE N'%CUSTOMIZED[_]LOGGING[_]LEVEL', 1, 0);

    SET @n = (SELECT MIN(n) FROM @given);
    WHILE @n IS NOT NULL
    BEGIN
        SELECT @key = name, @text = value, @json_type = json_type FROM @given WHERE n = @n;
        SET @prefix = LOWER(LEFT(@key, CHARINDEX(N'::', @key) + 1));
        SET @wanted_type = CASE @prefix WHEN N'$project::' THEN 20 WHEN N'$package::' THEN 30 WHEN N'$serveroption::' THEN 50 END;
        SET @name = IIF(@wanted_type IS NULL, @key, SUBSTRING(@key, LEN(@prefix) + 1, 4000));

        SET @object_type = NULL;
        SELECT TOP (1) @object_type = object_type, @data_type = parameter_data_type
        FROM internal.execution_parameter_values
        WHERE execution_id = @execution_id AND parameter_name = @name COLLATE SQL_Latin1_General_CP1_CS_AS
            AND object_type = ISNULL(@wanted_type, object_type)
        ORDER BY CASE object_type WHEN 30 THEN 1 WHEN 20 THEN 2 ELSE 3 END;
        IF @object_type IS NULL
            EXEC internal.fail 27176, @key;

        IF DATALENGTH(@text) > 8000
            EXEC internal.refuse N'The value of the parameter ''{1}'' is longer than 4,000 characters.', @key;
        SET @value = IIF(@json_type IN (1, 2, 3), internal.value_from_text(CAST(@text AS nvarchar(4000)), @data_type), NULL);
        IF @value IS NULL
            EXEC internal.refuse
                N'The value of the parameter ''{1}'' is not a valid {2}. Write dates as 2024-01-31T08:00:00, and numbers with a decimal point.',
                @key, @data_type;
        EXEC catalog.set_execution_parameter_value @execution_id, @object_type, @name, @value;
        SET @n = (SELECT MIN(n) FROM @given WHERE n > @n);
    END;
END;
