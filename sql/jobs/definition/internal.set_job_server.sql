-- Lets a job run, or keeps it from running.
CREATE OR ALTER PROCEDURE internal.set_job_server
    @job_id uniqueidentifier,
    @job_name sysname,
    @has_server bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @failed int, @problem nvarchar(1000);
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    IF EXISTS (SELECT 1 FROM internal.jobs WHERE job_id = @job_id AND has_server = @has_server)
        SET @problem = CONCAT(N'The job ''', @job_name, IIF(
            @has_server = 1, N''' has its server already. Several target servers are not supported.', N''' has no server.'
        ));
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.drop_plans @job_id, NULL;
    UPDATE internal.jobs SET has_server = @has_server WHERE job_id = @job_id;
    COMMIT TRANSACTION;
    RETURN 0;
END;
