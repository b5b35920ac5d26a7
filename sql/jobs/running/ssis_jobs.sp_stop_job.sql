-- Tells a running job to stop, and returns at once.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_stop_job
    @job_name sysname = NULL,
    @job_id uniqueidentifier = NULL,
    @originating_server sysname = NULL,
    @server_name sysname = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @running int;
    EXEC @failed = internal.find_job N'run', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    EXEC @running = internal.stop_job @job_id;
    IF @running = 0
    BEGIN
        RAISERROR (N'Error 22022: The job ''%s'' is not running.', 16, 1, @job_name);
        RETURN 1;
    END;
    PRINT CONCAT(N'Job ''', @job_name, N''' stopped successfully.');
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_stop_job TO public;
