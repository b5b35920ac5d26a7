-- Checks and stores a job: a new one if @job_id is NULL. NULL keeps a value as it is.
CREATE OR ALTER PROCEDURE internal.save_job
    @job_id uniqueidentifier OUTPUT,
    @name sysname,
    @enabled tinyint,
    @description nvarchar(512),
    @start_step_id int,
    @category_name sysname,
    @category_id int,
    @owner_name sysname,
    @notify_level_eventlog int,
    @operator_name sysname,
    @delete_level int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @was_enabled tinyint, @owner_sid varbinary(85), @problem nvarchar(1000);
    SET @name = LTRIM(RTRIM(@name));
    IF @category_name IS NOT NULL
        SET @category_id = ISNULL((SELECT category_id FROM internal.job_categories WHERE name = @category_name), -1);
    SELECT
        @was_enabled = enabled, @name = ISNULL(@name, name), @enabled = ISNULL(@enabled, enabled),
        @description = ISNULL(@description, description), @category_id = ISNULL(@category_id, category_id),
        @owner_name = ISNULL(@owner_name, owner_name), @delete_level = ISNULL(@delete_level, delete_level),
        @notify_level_eventlog = ISNULL(@notify_level_eventlog, notify_level_eventlog)
    FROM internal.jobs
    WHERE job_id = @job_id;

    SET @problem = CASE
        WHEN ISNULL(@name, N'') = N'' THEN N'A job needs a name.'
        WHEN EXISTS (SELECT 1 FROM internal.jobs WHERE name = @name AND (@job_id IS NULL OR job_id <> @job_id))
            THEN CONCAT(N'Error 14261: The job ''', @name, N''' already exists.')
        WHEN @enabled NOT IN (0, 1) THEN N'@enabled is 0 or 1.'
        WHEN @start_step_id < 1 OR (@job_id IS NOT NULL AND @start_step_id > 1 AND NOT EXISTS (
            SELECT 1 FROM internal.job_steps WHERE job_id = @job_id AND step_id = @start_step_id
        )) THEN CONCAT(N'The job has no step ', @start_step_id, N' to start with.')
        WHEN NOT EXISTS (SELECT 1 FROM internal.job_categories WHERE category_id = ISNULL(@category_id, 0))
            THEN CONCAT(N'Error 14262: The category ''', @category_name, N''' does not exist. Add it with sp_add_category.')
        WHEN @notify_level_eventlog NOT BETWEEN 0 AND 3 OR @delete_level NOT BETWEEN 0 AND 3
            THEN N'@notify_level_eventlog and @delete_level are 0 never, 1 on success, 2 on failure or 3 always.'
        WHEN @operator_name <> N'' THEN CONCAT(
            N'Notifying the operator ''', @operator_name, N''' is not supported. Remove the operator''s name from the ',
            N'job, and send the mail from a step that its failure action leads to.'
        )
    END;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;

    EXEC internal.find_job_owner @owner_name OUTPUT, @owner_sid OUTPUT;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    IF @job_id IS NULL
    BEGIN
        SET @job_id = NEWID();
        INSERT internal.jobs (
            job_id, name, enabled, description, start_step_id, category_id, owner_name, owner_sid, notify_level_eventlog,
            delete_level, has_server, date_created, date_modified, version_number
        )
        VALUES (
            @job_id, @name, ISNULL(@enabled, 1), ISNULL(@description, N'No description available.'),
            ISNULL(@start_step_id, 1), ISNULL(@category_id, 0), @owner_name, @owner_sid,
            ISNULL(@notify_level_eventlog, 2), ISNULL(@delete_level, 0), 0, GETDATE(), GETDATE(), 1
        );
        INSERT internal.job_activity (job_id, is_active, turn, retries) VALUES (@job_id, 0, 0, 0);
    END;
    ELSE
    BEGIN
        IF @enabled <> @was_enabled
            EXEC internal.drop_plans @job_id, NULL;
        EXEC internal.touch_job @job_id;
        UPDATE internal.jobs
        SET name = @name, enabled = @enabled, description = @description, category_id = @category_id,
            start_step_id = ISNULL(@start_step_id, start_step_id), owner_name = @owner_name, owner_sid = @owner_sid,
            notify_level_eventlog = @notify_level_eventlog, delete_level = @delete_level
        WHERE job_id = @job_id;
    END;
    COMMIT TRANSACTION;
    RETURN 0;
END;
