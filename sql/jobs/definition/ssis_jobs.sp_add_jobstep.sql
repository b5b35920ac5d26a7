-- Adds a T-SQL or SSIS step to a job. Parameters that msdb reserves, or has for other subsystems, mean nothing here.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_add_jobstep
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @step_id int = NULL,
    @step_name sysname,
    @subsystem nvarchar(40) = N'TSQL',
    @command nvarchar(max) = NULL,
    @additional_parameters nvarchar(max) = NULL,
    @cmdexec_success_code int = 0,
    @on_success_action tinyint = 1,
    @on_success_step_id int = 0,
    @on_fail_action tinyint = 2,
    @on_fail_step_id int = 0,
    @server sysname = NULL,
    @database_name sysname = NULL,
    @database_user_name sysname = NULL,
    @retry_attempts int = 0,
    @retry_interval int = 0,
    @os_run_priority int = 0,
    @output_file_name nvarchar(200) = NULL,
    @flags int = 0,
    @proxy_id int = NULL,
    @proxy_name sysname = NULL,
    @step_uid uniqueidentifier = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    SET @step_uid = NULL;
    EXEC @failed = internal.save_job_step @job_id, @step_uid OUTPUT, @step_id, @step_name, @subsystem, @command,
        @on_success_action, @on_success_step_id, @on_fail_action, @on_fail_step_id, @database_name, @database_user_name,
        @retry_attempts, @retry_interval, @output_file_name, @flags, @proxy_id, @proxy_name;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_add_jobstep TO ssis_admin;
