-- Shows the history of one job or of all, newest first. SUMMARY has fewer columns than FULL.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_jobhistory
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @step_id int = NULL,
    @sql_message_id int = NULL,
    @sql_severity int = NULL,
    @start_run_date int = NULL,
    @end_run_date int = NULL,
    @start_run_time int = NULL,
    @end_run_time int = NULL,
    @minimum_run_duration int = NULL,
    @run_status int = NULL,
    @minimum_retries int = NULL,
    @oldest_first int = 0,
    @server sysname = NULL,
    @mode varchar(7) = 'SUMMARY'
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int = 0, @nobody nvarchar(128);
    DECLARE @chosen TABLE (instance_id int PRIMARY KEY, job_name nvarchar(128), place int);
    IF @job_id IS NOT NULL OR @job_name IS NOT NULL
        EXEC @failed = internal.find_job N'read', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    IF UPPER(@mode) NOT IN ('SUMMARY', 'FULL')
    BEGIN
        RAISERROR (N'@mode is SUMMARY or FULL.', 16, 1);
        RETURN 1;
    END;

    INSERT @chosen (instance_id, job_name, place)
    SELECT h.instance_id, j.name, IIF(@oldest_first = 1, h.instance_id, -h.instance_id)
    FROM ssis_jobs.sysjobhistory AS h
    JOIN internal.jobs AS j ON j.job_id = h.job_id
    WHERE h.job_id = ISNULL(@job_id, h.job_id) AND h.step_id = ISNULL(@step_id, h.step_id)
        AND h.sql_message_id = ISNULL(@sql_message_id, h.sql_message_id)
        AND h.sql_severity = ISNULL(@sql_severity, h.sql_severity) AND h.run_status = ISNULL(@run_status, h.run_status)
        AND h.run_date BETWEEN ISNULL(@start_run_date, 0) AND ISNULL(@end_run_date, 99991231)
        AND h.run_time BETWEEN ISNULL(@start_run_time, 0) AND ISNULL(@end_run_time, 235959)
        AND h.run_duration >= ISNULL(@minimum_run_duration, h.run_duration) AND h.retries_attempted >= ISNULL(@minimum_retries, 0)
        AND (@server IS NULL OR UPPER(@server) IN (N'(LOCAL)', UPPER(h.server)));

    IF UPPER(@mode) = 'FULL'
        SELECT
            h.instance_id, h.job_id, c.job_name, h.step_id, h.step_name, h.sql_message_id, h.sql_severity, h.message,
            h.run_status, h.run_date, h.run_time, h.run_duration, @nobody AS operator_emailed, @nobody AS operator_netsent,
            @nobody AS operator_paged, h.retries_attempted, h.server
        FROM @chosen AS c
        JOIN ssis_jobs.sysjobhistory AS h ON h.instance_id = c.instance_id
        ORDER BY c.place;
    ELSE
        SELECT
            h.job_id, c.job_name, h.run_status, h.run_date, h.run_time, h.run_duration, @nobody AS operator_emailed,
            @nobody AS operator_netsent, @nobody AS operator_paged, h.retries_attempted, h.server
        FROM @chosen AS c
        JOIN ssis_jobs.sysjobhistory AS h ON h.instance_id = c.instance_id
        ORDER BY c.place;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_jobhistory TO public;
