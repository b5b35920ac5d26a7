-- Deletes the history of one job or of all, or what of it is older than a date.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_purge_jobhistory
    @job_name sysname = NULL,
    @job_id uniqueidentifier = NULL,
    @oldest_date datetime = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    IF @job_id IS NULL AND @job_name IS NULL
        EXEC @failed = internal.require_job_admin;
    ELSE
        EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    DELETE FROM internal.job_history
    WHERE job_id = ISNULL(@job_id, job_id) AND (@oldest_date IS NULL OR CAST(start_time AS datetime) < @oldest_date);
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_purge_jobhistory TO ssis_admin;
