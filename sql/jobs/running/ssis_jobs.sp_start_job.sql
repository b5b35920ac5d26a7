-- Starts a job, even a disabled one, and returns at once. With no agent running, it waits for one.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_start_job
    @job_name sysname = NULL,
    @job_id uniqueidentifier = NULL,
    @error_flag int = 1,
    @server_name sysname = NULL,
    @step_name sysname = NULL,
    @output_flag int = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @step_id int, @begun int, @problem nvarchar(1000);
    DECLARE @caller nvarchar(300) = CONCAT(N'User ', ISNULL(SUSER_SNAME(), USER_NAME()));
    EXEC @failed = internal.find_job N'run', @job_id OUTPUT, @job_name OUTPUT;
    -- A grant is for the job as it was defined, with the checks that its first steps make.
    IF @failed = 0 AND @step_name IS NOT NULL
        EXEC @failed = internal.require_job_admin;
    IF @failed = 1
        RETURN 1;

    SELECT @step_id = s.step_id
    FROM internal.jobs AS j
    JOIN internal.job_steps AS s ON s.job_id = j.job_id
    WHERE j.job_id = @job_id AND (s.step_name = @step_name OR (@step_name IS NULL AND s.step_id = j.start_step_id));
    IF EXISTS (SELECT 1 FROM internal.jobs WHERE job_id = @job_id AND has_server = 0)
        SET @problem = CONCAT(N'The job ''', @job_name, N''' has no server. Call sp_add_jobserver for it.');
    ELSE IF @step_id IS NULL
        SET @problem = CONCAT(N'The job ''', @job_name, N''' has no step ', N'''' + @step_name + N''' ', N'to start with.');
    ELSE
    BEGIN
        EXEC @begun = internal.begin_job @job_id, @step_id, 4, @caller;
        IF @begun = 0
            SET @problem = CONCAT(N'Error 22022: The job ''', @job_name, N''' is already running.');
    END;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;
    IF @output_flag = 1
        PRINT CONCAT(N'Job ''', @job_name, N''' started successfully.');
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_start_job TO public;
