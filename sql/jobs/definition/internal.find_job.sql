-- Finds a job by id or by name, if the caller may read, run or define it. Returns 1 after raising an error.
CREATE OR ALTER PROCEDURE internal.find_job
    @purpose nvarchar(10),
    @job_id uniqueidentifier OUTPUT,
    @job_name sysname OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @failed int = 0, @found uniqueidentifier, @name nvarchar(128), @may_run bit, @problem nvarchar(1000);
    IF @purpose = N'define'
        EXEC @failed = internal.require_job_admin;
    IF @failed = 1
        RETURN 1;

    -- Each lookup seeks, so that another caller's uncommitted job does not block it.
    IF @job_id IS NULL
        SELECT @found = job_id, @name = name FROM internal.jobs WHERE name = LTRIM(@job_name);
    ELSE
        SELECT @found = job_id, @name = name FROM internal.jobs WHERE job_id = @job_id;
    SELECT @may_run = may_run FROM internal.caller_jobs WHERE job_id = @found;
    SET @problem = CASE
        WHEN IIF(@job_id IS NULL, 0, 1) = IIF(@job_name IS NULL, 0, 1) THEN N'Give either @job_id or @job_name.'
        WHEN @may_run IS NULL THEN CONCAT(
            N'Error 14262: The job ''', @job_name, CAST(@job_id AS nvarchar(36)), N''' does not exist, or you may not see it.'
        )
        WHEN @purpose = N'run' AND @may_run = 0
            THEN CONCAT(N'You may not start or stop the job ''', @name, N'''. That takes ssis_jobs.grant_job.')
    END;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;
    SELECT @job_id = @found, @job_name = @name;
    RETURN 0;
END;
