-- Lets a user or role start and stop one job, and see its history.
CREATE OR ALTER PROCEDURE ssis_jobs.grant_job
    @job_name sysname,
    @principal_name sysname
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.set_job_grant @job_name, @principal_name, 1;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.grant_job TO ssis_admin;
