-- The first errors of an operation as one text, short enough to raise.
CREATE OR ALTER FUNCTION internal.first_errors (@operation_id bigint)
RETURNS nvarchar(1500)
AS
BEGIN
    DECLARE @errors nvarchar(1500) = N'', @count int = 0, @after bigint = 0, @message nvarchar(1500);
    WHILE @count < 3
    BEGIN
        SET @message = NULL;
        SELECT TOP (1) @after = operation_message_id, @message = LEFT(message, 1500)
        FROM internal.operation_messages
        WHERE operation_id = @operation_id AND operation_message_id > @after AND message_type = 120
        ORDER BY operation_message_id;
        IF @message IS NULL
            BREAK;
        SET @errors = CONCAT(@errors, IIF(@count = 0, N'', NCHAR(10)), @message);
        SET @count += 1;
    END;
    RETURN @errors;
END;
