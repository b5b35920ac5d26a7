-- Changes what is given of a step.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_update_jobstep
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @step_id int,
    @step_name sysname = NULL,
    @subsystem nvarchar(40) = NULL,
    @command nvarchar(max) = NULL,
    @additional_parameters nvarchar(max) = NULL,
    @cmdexec_success_code int = NULL,
    @on_success_action tinyint = NULL,
    @on_success_step_id int = NULL,
    @on_fail_action tinyint = NULL,
    @on_fail_step_id int = NULL,
    @server sysname = NULL,
    @database_name sysname = NULL,
    @database_user_name sysname = NULL,
    @retry_attempts int = NULL,
    @retry_interval int = NULL,
    @os_run_priority int = NULL,
    @output_file_name nvarchar(200) = NULL,
    @flags int = NULL,
    @proxy_id int = NULL,
    @proxy_name sysname = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @step_uid uniqueidentifier;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    SET @step_uid = (SELECT step_uid FROM internal.job_steps WHERE job_id = @job_id AND step_id = @step_id);
    IF @step_uid IS NULL
    BEGIN
        RAISERROR (N'Error 14262: The job ''%s'' has no step %d.', 16, 1, @job_name, @step_id);
        RETURN 1;
    END;
    EXEC @failed = internal.save_job_step @job_id, @step_uid OUTPUT, @step_id, @step_name, @subsystem, @command,
        @on_success_action, @on_success_step_id, @on_fail_action, @on_fail_step_id, @database_name, @database_user_name,
        @retry_attempts, @retry_interval, @output_file_name, @flags, @proxy_id, @proxy_name;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_update_jobstep TO ssis_admin;
