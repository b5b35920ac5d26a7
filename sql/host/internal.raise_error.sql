-- Raises a catalog error under its own number where the server has a message for that, and else as 50000.
CREATE OR ALTER PROCEDURE internal.raise_error
    @number int,
    @text nvarchar(2000),
    @first nvarchar(2000),
    @second nvarchar(2000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @template nvarchar(2048) = (
        SELECT LOWER(text) FROM sys.messages WHERE message_id = @number AND language_id = 1033
    );
    DECLARE @first_id bigint = TRY_CONVERT(bigint, @first), @second_id bigint = TRY_CONVERT(bigint, @second);
    DECLARE @first_int int = TRY_CONVERT(int, @first), @second_int int = TRY_CONVERT(int, @second);

    -- An argument of another type than its placeholder would turn the error into 2786.
    IF @template IS NULL
        RAISERROR (N'Error %d: %s', 16, 1, @number, @text);
    ELSE IF @template = N'%ls'
        RAISERROR (@number, 16, 1, @text);
    ELSE IF @template LIKE N'%[%]ls%[%]i64d%' OR @template LIKE N'%[%]s%[%]i64d%'
        RAISERROR (@number, 16, 1, @first, @second_id);
    ELSE IF @template LIKE N'%[%]i64d%'
        RAISERROR (@number, 16, 1, @first_id);
    ELSE IF @template LIKE N'%[%]d%' OR @template LIKE N'%[%]ld%'
        RAISERROR (@number, 16, 1, @first_int, @second_int);
    ELSE
        RAISERROR (@number, 16, 1, @first, @second);
END;
