-- Grants a job to a user or role, or takes the grant back.
CREATE OR ALTER PROCEDURE internal.set_job_grant
    @job_name sysname,
    @principal_name sysname,
    @granted bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @failed int, @job_id uniqueidentifier, @sid varbinary(85);
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    SET @sid = internal.principal_sid(DATABASE_PRINCIPAL_ID(@principal_name));
    IF @sid IS NULL OR @principal_name IS NULL
    BEGIN
        RAISERROR (N'The catalog''s database has no user or role ''%s''.', 16, 1, @principal_name);
        RETURN 1;
    END;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    DELETE FROM internal.job_grants WHERE job_id = @job_id AND sid = @sid;
    INSERT internal.job_grants (job_id, sid) SELECT @job_id, @sid WHERE @granted = 1;
    COMMIT TRANSACTION;
    RETURN 0;
END;
