-- Opens what internal.encrypt sealed.
CREATE OR ALTER PROCEDURE internal.decrypt
    @sealed varbinary(max),
    @text nvarchar(max) OUTPUT
WITH EXECUTE AS 'ssis_module'
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @plain varbinary(max) = 0x, @position bigint = 1, @length int, @piece varbinary(8000);

    BEGIN TRY
        OPEN SYMMETRIC KEY ssis_secrets DECRYPTION BY CERTIFICATE ssis_secrets;
    END TRY
    BEGIN CATCH
        THROW;
    END CATCH;

    WHILE @position <= DATALENGTH(@sealed)
    BEGIN
        SET @length = CAST(CAST(SUBSTRING(@sealed, @position, 4) AS binary(4)) AS int);
        SET @piece = SUBSTRING(@sealed, @position + 4, @length);
        SET @piece = DECRYPTBYKEY(@piece);
        IF @piece IS NULL
            BREAK;
        SET @plain = @plain + @piece;
        SET @position += 4 + @length;
    END;
    CLOSE SYMMETRIC KEY ssis_secrets;

    IF @position <= DATALENGTH(@sealed)
        THROW 50000, N'A sensitive value was not sealed with this catalog''s key. Set it again.', 1;
    SET @text = CAST(@plain AS nvarchar(max));
END;
