-- Finds a schedule by id or by name; with @job_id, among that job's. Returns 1 after raising an error.
CREATE OR ALTER PROCEDURE internal.find_schedule
    @schedule_id int OUTPUT,
    @name sysname,
    @job_id uniqueidentifier = NULL
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @found int, @count int, @problem nvarchar(1000);
    SELECT @found = MIN(schedule_id), @count = COUNT(*)
    FROM ssis_jobs.sysschedules
    WHERE (schedule_id = @schedule_id OR name = @name)
        AND (@job_id IS NULL OR schedule_id IN (SELECT schedule_id FROM internal.job_schedules WHERE job_id = @job_id));
    SET @problem = CASE
        WHEN IIF(@schedule_id IS NULL, 0, 1) = IIF(@name IS NULL, 0, 1) THEN N'Give either a schedule''s id or its name.'
        WHEN @count = 0 THEN CONCAT(
            N'Error 14262: The schedule ''', @name, @schedule_id, N''' does not exist', IIF(@job_id IS NULL, N'.', N' in this job.')
        )
        WHEN @count > 1 THEN CONCAT(N'Several schedules are named ''', @name, N'''. Give @schedule_id.')
    END;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;
    SET @schedule_id = @found;
    RETURN 0;
END;
