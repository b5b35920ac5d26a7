-- Adds a row about a job as a whole.
CREATE OR ALTER PROCEDURE internal.add_job_history
    @job_id uniqueidentifier,
    @outcome int,
    @start_time datetimeoffset,
    @message nvarchar(4000),
    @instance_id int = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    INSERT internal.job_history (
        job_id, step_id, step_name, outcome, start_time, seconds, retries, sql_message_id, sql_severity, message
    )
    VALUES (
        @job_id, 0, CASE @outcome WHEN 6 THEN N'(Skipped)' WHEN 7 THEN N'(Missed)' ELSE N'(Job outcome)' END, @outcome,
        @start_time, DATEDIFF(second, @start_time, SYSDATETIMEOFFSET()), 0, 0, 0, @message
    );
    SET @instance_id = SCOPE_IDENTITY();
    EXEC internal.trim_job_history @job_id, @outcome;
END;
