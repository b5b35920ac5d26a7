-- Changes what is given of a job.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_update_job
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @new_name sysname = NULL,
    @enabled tinyint = NULL,
    @description nvarchar(512) = NULL,
    @start_step_id int = NULL,
    @category_name sysname = NULL,
    @owner_login_name sysname = NULL,
    @notify_level_eventlog int = NULL,
    @notify_level_email int = NULL,
    @notify_level_netsend int = NULL,
    @notify_level_page int = NULL,
    @notify_email_operator_name sysname = NULL,
    @notify_netsend_operator_name sysname = NULL,
    @notify_page_operator_name sysname = NULL,
    @delete_level int = NULL,
    @automatic_post bit = 1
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
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    EXEC @failed = internal.save_job @job_id OUTPUT, @new_name, @enabled, @description, @start_step_id, @category_name,
        NULL, @owner_login_name, @notify_level_eventlog, @operator_name, @delete_level;
    RETURN @failed;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_update_job TO ssis_admin;
