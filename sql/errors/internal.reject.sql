-- Raises a catalog error and lets the batch go on, as a check of arguments does. The caller returns 1.
CREATE OR ALTER PROCEDURE internal.reject
    @number int,
    @first nvarchar(2000) = NULL,
    @second nvarchar(2000) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @text nvarchar(2000) = (SELECT wording FROM internal.error_texts WHERE number = @number);
    SET @text = REPLACE(@text, N'{rule}', N'A name has no " < > | or control character, no space at either end, and no leading @.');
    SET @text = RTRIM(REPLACE(REPLACE(@text, N'{2}', ISNULL(@second, N'')), N'{1}', ISNULL(@first, N'NULL')));
    EXEC internal.raise_error @number, @text, @first, @second;
END;
