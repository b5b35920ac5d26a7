-- Lets a job run. A script may name the server that it came from, so any name means this one.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_add_jobserver
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @server_name sysname = NULL,
    @automatic_post bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.set_job_server @job_id, @job_name, 1;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_add_jobserver TO ssis_admin;
