-- Seals a secret. ENCRYPTBYKEY returns at most 8,000 bytes, so it goes in pieces, each after its length.
CREATE OR ALTER PROCEDURE internal.encrypt
    @text nvarchar(max),
    @sealed varbinary(max) OUTPUT
WITH EXECUTE AS 'ssis_module'
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @plain varbinary(max) = CAST(@text AS varbinary(max)), @position bigint = 1, @piece varbinary(8000);
    SET @sealed = 0x;

    BEGIN TRY
        OPEN SYMMETRIC KEY ssis_secrets DECRYPTION BY CERTIFICATE ssis_secrets;
    END TRY
    BEGIN CATCH
        THROW;
    END CATCH;

    WHILE @position <= DATALENGTH(@plain)
    BEGIN
        SET @piece = SUBSTRING(@plain, @position, 6000);
        SET @piece = ENCRYPTBYKEY(KEY_GUID(N'ssis_secrets'), @piece);
        IF @piece IS NULL
            BREAK;
        SET @sealed = @sealed + CAST(DATALENGTH(@piece) AS binary(4)) + @piece;
        SET @position += 6000;
    END;
    CLOSE SYMMETRIC KEY ssis_secrets;

    IF @position <= DATALENGTH(@plain)
        THROW 50000, N'The key ssis_secrets did not encrypt the value.', 1;
END;
