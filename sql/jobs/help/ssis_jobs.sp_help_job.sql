-- Lists jobs; for one job, its steps, schedules and server too.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_job
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @job_aspect varchar(9) = NULL,
    @job_type varchar(12) = NULL,
    @owner_login_name sysname = NULL,
    @subsystem nvarchar(40) = NULL,
    @category_name sysname = NULL,
    @enabled tinyint = NULL,
    @execution_status int = NULL,
    @date_comparator char(1) = NULL,
    @date_created datetime = NULL,
    @date_last_modified datetime = NULL,
    @description nvarchar(512) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int = 0, @sign int = CASE @date_comparator WHEN '<' THEN -1 WHEN '>' THEN 1 ELSE 0 END;
    IF @job_id IS NOT NULL OR @job_name IS NOT NULL
        EXEC @failed = internal.find_job N'read', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    SET @job_aspect = IIF(@job_id IS NULL, 'JOB', UPPER(ISNULL(@job_aspect, 'ALL')));
    IF @job_aspect NOT IN ('ALL', 'JOB', 'STEPS', 'SCHEDULES', 'TARGETS')
    BEGIN
        RAISERROR (N'@job_aspect is ALL, JOB, STEPS, SCHEDULES or TARGETS.', 16, 1);
        RETURN 1;
    END;

    IF @job_aspect IN ('ALL', 'JOB')
        SELECT
            j.job_id, CAST(SERVERPROPERTY('ServerName') AS nvarchar(128)) AS originating_server, j.name, j.enabled,
            j.description, j.start_step_id, c.name AS category, j.owner_name AS owner, j.notify_level_eventlog,
            0 AS notify_level_email, 0 AS notify_level_netsend, 0 AS notify_level_page,
            N'(unknown)' AS notify_email_operator, N'(unknown)' AS notify_netsend_operator,
            N'(unknown)' AS notify_page_operator, j.delete_level, j.date_created, j.date_modified, j.version_number,
            ISNULL(h.run_date, 0) AS last_run_date, ISNULL(h.run_time, 0) AS last_run_time,
            ISNULL(h.run_status, 5) AS last_run_outcome, internal.agent_date(p.next_run) AS next_run_date,
            internal.agent_time(p.next_run) AS next_run_time, ISNULL(p.schedule_id, 0) AS next_run_schedule_id,
            a.status AS current_execution_status,
            CONCAT(ISNULL(s.step_id, 0), N' (', ISNULL(s.step_name, N'unknown'), N')') AS current_execution_step,
            IIF(a.is_active = 1, a.retries, 0) AS current_retry_attempt,
            (SELECT COUNT(*) FROM internal.job_steps WHERE job_id = j.job_id) AS has_step,
            (SELECT COUNT(*) FROM internal.job_schedules WHERE job_id = j.job_id) AS has_schedule,
            CAST(j.has_server AS int) AS has_target, CAST(j.has_server AS int) AS type
        FROM internal.jobs AS j
        JOIN internal.job_categories AS c ON c.category_id = j.category_id
        JOIN (
            SELECT job_id, is_active, step_id, retries, last_history_id, CASE
                WHEN is_active = 0 THEN 4
                WHEN retries > 0 AND not_before > SYSDATETIMEOFFSET() THEN 3
                ELSE 1
            END AS status
            FROM internal.job_activity
        ) AS a ON a.job_id = j.job_id
        LEFT JOIN internal.job_steps AS s ON s.job_id = j.job_id AND s.step_id = a.step_id AND a.is_active = 1
        LEFT JOIN internal.agent_history AS h ON h.instance_id = a.last_history_id
        LEFT JOIN internal.job_schedules AS p ON p.job_id = j.job_id AND p.schedule_id = (
            SELECT TOP (1) schedule_id FROM internal.job_schedules
            WHERE job_id = j.job_id AND next_run IS NOT NULL
            ORDER BY next_run
        )
        WHERE j.job_id IN (SELECT job_id FROM internal.caller_jobs) AND j.job_id = ISNULL(@job_id, j.job_id)
            AND (@job_type IS NULL OR (UPPER(@job_type) = 'LOCAL' AND j.has_server = 1))
            AND (@owner_login_name IS NULL OR j.owner_name = @owner_login_name)
            AND (@subsystem IS NULL OR j.job_id IN (SELECT job_id FROM internal.job_steps WHERE subsystem = @subsystem))
            AND (@category_name IS NULL OR c.name = @category_name)
            AND (@enabled IS NULL OR j.enabled = @enabled)
            AND (@execution_status IS NULL OR a.status = @execution_status OR (@execution_status = 0 AND a.status <> 4))
            AND (@date_created IS NULL OR SIGN(DATEDIFF_BIG(second, @date_created, j.date_created)) = @sign)
            AND (@date_last_modified IS NULL OR SIGN(DATEDIFF_BIG(second, @date_last_modified, j.date_modified)) = @sign)
            AND (@description IS NULL OR j.description LIKE @description)
        ORDER BY j.name;
    IF @job_aspect IN ('ALL', 'STEPS')
        EXEC ssis_jobs.sp_help_jobstep @job_id = @job_id, @suffix = 1;
    IF @job_aspect IN ('ALL', 'SCHEDULES')
        EXEC ssis_jobs.sp_help_jobschedule @job_id = @job_id, @include_description = 1;
    IF @job_aspect IN ('ALL', 'TARGETS')
        EXEC ssis_jobs.sp_help_jobserver @job_id = @job_id, @show_last_run_details = 1;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_job TO public;
