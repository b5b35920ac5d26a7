-- Shows the server of a job that has one.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_jobserver
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @show_last_run_details tinyint = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @server_name nvarchar(128) = CAST(SERVERPROPERTY('ServerName') AS nvarchar(128)), @never datetime;
    EXEC @failed = internal.find_job N'read', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    IF @show_last_run_details = 1
        SELECT
            server_id, @server_name AS server_name, @never AS enlist_date, @never AS last_poll_date, last_run_date,
            last_run_time, last_run_duration, last_run_outcome, last_outcome_message
        FROM ssis_jobs.sysjobservers
        WHERE job_id = @job_id;
    ELSE
        SELECT server_id, @server_name AS server_name, @never AS enlist_date, @never AS last_poll_date
        FROM ssis_jobs.sysjobservers
        WHERE job_id = @job_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_jobserver TO public;
