-- Whether a folder, project, environment, variable or logging level may have this name.
CREATE OR ALTER FUNCTION internal.is_valid_name (@name nvarchar(128))
RETURNS bit
AS
BEGIN
    DECLARE @length int = LEN(CONCAT(@name, N'.')) - 1, @position int = 1, @code int;
    IF @length = 0 OR UNICODE(@name) IN (32, 64) OR UNICODE(SUBSTRING(@name, @length, 1)) = 32
        RETURN 0;
    WHILE @position <= @length
    BEGIN
        SET @code = UNICODE(SUBSTRING(@name, @position, 1));
        IF @code < 32 OR @code IN (34, 60, 62, 124, 127)
            RETURN 0;
        SET @position += 1;
    END;
    RETURN 1;
END;
