-- Makes the key that seals sensitive values. An existing master key is used as it is.
-- The install script declares @key_password and @generated_password.
IF NOT EXISTS (SELECT 1 FROM sys.symmetric_keys WHERE name = N'##MS_DatabaseMasterKey##')
BEGIN
    IF @key_password IS NULL
    BEGIN
        SET @key_password = N'Key-' + CONVERT(nvarchar(48), CRYPT_GEN_RANDOM(24), 2);
        SET @generated_password = @key_password;
    END;
    DECLARE @create_key nvarchar(max) =
        N'CREATE MASTER KEY ENCRYPTION BY PASSWORD = N''' + REPLACE(@key_password, N'''', N'''''') + N''';';
    EXEC (@create_key);
END;

IF NOT EXISTS (SELECT 1 FROM sys.symmetric_keys WHERE name = N'ssis_secrets')
BEGIN
    EXEC (N'CREATE CERTIFICATE ssis_secrets AUTHORIZATION dbo WITH SUBJECT = ''Protects the key of the SSIS catalog'';');
    EXEC (N'CREATE SYMMETRIC KEY ssis_secrets AUTHORIZATION dbo WITH ALGORITHM = AES_256
        ENCRYPTION BY CERTIFICATE ssis_secrets;');
    EXEC (N'GRANT CONTROL ON CERTIFICATE::ssis_secrets TO ssis_module;');
END;
