-- Checks and stores a step: a new one if @step_uid is NULL. NULL keeps a value as it is.
CREATE OR ALTER PROCEDURE internal.save_job_step
    @job_id uniqueidentifier,
    @step_uid uniqueidentifier OUTPUT,
    @step_id int,
    @step_name sysname,
    @subsystem nvarchar(40),
    @command nvarchar(max),
    @on_success_action tinyint,
    @on_success_step_id int,
    @on_fail_action tinyint,
    @on_fail_step_id int,
    @database_name sysname,
    @database_user_name sysname,
    @retry_attempts int,
    @retry_interval int,
    @output_file_name nvarchar(200),
    @flags int,
    @proxy_id int,
    @proxy_name sysname
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @steps int = (SELECT COUNT(*) FROM internal.job_steps WHERE job_id = @job_id), @problem nvarchar(1000);
    SELECT
        @step_name = ISNULL(@step_name, step_name), @subsystem = ISNULL(@subsystem, subsystem),
        @command = ISNULL(@command, command), @flags = ISNULL(@flags, flags),
        @on_success_action = ISNULL(@on_success_action, on_success_action),
        @on_success_step_id = ISNULL(@on_success_step_id, on_success_step_id),
        @on_fail_action = ISNULL(@on_fail_action, on_fail_action),
        @on_fail_step_id = ISNULL(@on_fail_step_id, on_fail_step_id),
        @database_name = ISNULL(@database_name, database_name),
        @database_user_name = ISNULL(@database_user_name, database_user_name),
        @retry_attempts = ISNULL(@retry_attempts, retry_attempts), @retry_interval = ISNULL(@retry_interval, retry_interval),
        @output_file_name = ISNULL(@output_file_name, output_file_name)
    FROM internal.job_steps
    WHERE job_id = @job_id AND step_uid = @step_uid;
    SELECT @step_id = ISNULL(@step_id, @steps + 1), @subsystem = UPPER(ISNULL(@subsystem, N'TSQL'));

    SET @problem = CASE
        WHEN ISNULL(@step_name, N'') = N'' THEN N'It needs a name.'
        WHEN @step_id NOT BETWEEN 1 AND @steps + 1 THEN CONCAT(N'@step_id is from 1 to ', @steps + 1, N'.')
        WHEN EXISTS (
            SELECT 1 FROM internal.job_steps
            WHERE job_id = @job_id AND step_name = @step_name AND (@step_uid IS NULL OR step_uid <> @step_uid)
        ) THEN N'The job already has a step of this name.'
        WHEN @subsystem NOT IN (N'TSQL', N'SSIS') THEN CONCAT(
            N'The subsystem ', @subsystem, N' is not supported; TSQL and SSIS are. ',
            N'A package can start a program, with an Execute Process Task.'
        )
        WHEN @subsystem = N'SSIS' AND CHARINDEX(N'ISSERVER', UPPER(ISNULL(@command, N''))) = 0
            THEN N'An SSIS step without /ISSERVER is not supported. Deploy its package with `ssisdb deploy`, and name it so.'
        WHEN @proxy_id <> 0 OR @proxy_name <> N''
            THEN N'A proxy is not supported. Remove @proxy_name; the agent''s server mappings give the logins.'
        WHEN @on_success_action NOT BETWEEN 1 AND 4 OR @on_fail_action NOT BETWEEN 1 AND 4
            THEN N'An action is 1 quit with success, 2 quit with failure, 3 go to the next step or 4 go to a given step.'
        WHEN (@on_success_action = 4 AND (ISNULL(@on_success_step_id, 0) < 1 OR @on_success_step_id = @step_id))
            OR (@on_fail_action = 4 AND (ISNULL(@on_fail_step_id, 0) < 1 OR @on_fail_step_id = @step_id))
            THEN N'The action 4 needs the number of another step, in @on_success_step_id or @on_fail_step_id.'
        WHEN @retry_attempts < 0 OR @retry_interval NOT BETWEEN 0 AND 525600
            THEN N'@retry_attempts is 0 or more, and @retry_interval is from 0 minutes to a year.'
        WHEN @flags NOT BETWEEN 0 AND 63 THEN N'@flags is a sum of 2, 4, 8, 16 and 32.'
    END;
    SET @problem = N'Step ''' + ISNULL(@step_name, N'') + N''': ' + @problem;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.touch_job @job_id;
    IF @step_uid IS NULL
    BEGIN
        SET @step_uid = NEWID();
        IF EXISTS (SELECT 1 FROM internal.job_steps WHERE job_id = @job_id AND step_id = @step_id)
            EXEC internal.renumber_job_steps @job_id, @step_id, 1;
        INSERT internal.job_steps (
            job_id, step_uid, step_id, step_name, subsystem, flags, on_success_action, on_success_step_id,
            on_fail_action, on_fail_step_id, retry_attempts, retry_interval
        )
        VALUES (@job_id, @step_uid, @step_id, @step_name, @subsystem, 0, 1, 0, 2, 0, 0, 0);
    END;
    UPDATE internal.job_steps
    SET step_name = @step_name, subsystem = @subsystem, command = @command, flags = ISNULL(@flags, 0),
        on_success_action = ISNULL(@on_success_action, 1), on_success_step_id = ISNULL(@on_success_step_id, 0),
        on_fail_action = ISNULL(@on_fail_action, 2), on_fail_step_id = ISNULL(@on_fail_step_id, 0),
        database_name = ISNULL(NULLIF(@database_name, N''), N'master'),
        database_user_name = NULLIF(@database_user_name, N''), output_file_name = NULLIF(@output_file_name, N''),
        retry_attempts = ISNULL(@retry_attempts, 0), retry_interval = ISNULL(@retry_interval, 0)
    WHERE job_id = @job_id AND step_uid = @step_uid;
    COMMIT TRANSACTION;
    RETURN 0;
END;
