-- Lists a job's steps. Actions and flags are numbers, whatever @suffix is.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_jobstep
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @step_id int = NULL,
    @step_name sysname = NULL,
    @suffix bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.find_job N'read', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    SELECT
        step_id, step_name, subsystem, command, flags, cmdexec_success_code, on_success_action, on_success_step_id,
        on_fail_action, on_fail_step_id, server, database_name, database_user_name, retry_attempts, retry_interval,
        os_run_priority, output_file_name, last_run_outcome, last_run_duration, last_run_retries, last_run_date,
        last_run_time, proxy_id
    FROM ssis_jobs.sysjobsteps
    WHERE job_id = @job_id AND (@step_id IS NULL OR step_id = @step_id) AND (@step_name IS NULL OR step_name = @step_name)
    ORDER BY step_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_jobstep TO public;
