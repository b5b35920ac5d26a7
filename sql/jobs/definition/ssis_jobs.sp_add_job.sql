-- Adds a job. It runs once it has a step and sp_add_jobserver has been called.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_add_job
    @job_name sysname,
    @enabled tinyint = 1,
    @description nvarchar(512) = NULL,
    @start_step_id int = 1,
    @category_name sysname = NULL,
    @category_id int = NULL,
    @owner_login_name sysname = NULL,
    @notify_level_eventlog int = 2,
    @notify_level_email int = 0,
    @notify_level_netsend int = 0,
    @notify_level_page int = 0,
    @notify_email_operator_name sysname = NULL,
    @notify_netsend_operator_name sysname = NULL,
    @notify_page_operator_name sysname = NULL,
    @delete_level int = 0,
    @job_id uniqueidentifier = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @operator_name nvarchar(128) = COALESCE(
        IIF(@notify_level_email = 0, NULL, NULLIF(@notify_email_operator_name, N'')),
        IIF(@notify_level_netsend = 0, NULL, NULLIF(@notify_netsend_operator_name, N'')),
        IIF(@notify_level_page = 0, NULL, @notify_page_operator_name)
    );
    EXEC @failed = internal.require_job_admin;
    IF @failed = 1
        RETURN 1;
    SET @job_id = NULL;
    EXEC @failed = internal.save_job @job_id OUTPUT, @job_name, @enabled, @description, @start_step_id, @category_name,
        @category_id, @owner_login_name, @notify_level_eventlog, @operator_name, @delete_level;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_add_job TO ssis_admin;
