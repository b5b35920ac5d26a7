-- Keeps a job from running.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_delete_jobserver
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @server_name sysname = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.set_job_server @job_id, @job_name, 0;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_delete_jobserver TO ssis_admin;
