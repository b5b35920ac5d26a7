-- Shows the present or last run of one job or of all.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_jobactivity
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @session_id int = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int = 0;
    IF @job_id IS NOT NULL OR @job_name IS NOT NULL
        EXEC @failed = internal.find_job N'read', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;
    SELECT
        a.session_id, a.job_id, j.name AS job_name, a.run_requested_date, a.run_requested_source, a.queued_date,
        a.start_execution_date, a.last_executed_step_id, a.last_executed_step_date, a.stop_execution_date,
        a.next_scheduled_run_date, a.job_history_id, h.message, h.run_status, 0 AS operator_id_emailed,
        0 AS operator_id_netsent, 0 AS operator_id_paged
    FROM ssis_jobs.sysjobactivity AS a
    JOIN internal.jobs AS j ON j.job_id = a.job_id
    LEFT JOIN internal.agent_history AS h ON h.instance_id = a.job_history_id
    WHERE a.job_id = ISNULL(@job_id, a.job_id) AND (@session_id IS NULL OR a.session_id = @session_id)
    ORDER BY j.name;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_jobactivity TO public;
