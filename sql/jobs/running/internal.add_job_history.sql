-- Adds a row about a job as a whole. A job keeps its last 1,000 rows, and apart from those its last 1,000 skips.
CREATE OR ALTER PROCEDURE internal.add_job_history
    @job_id uniqueidentifier,
    @outcome int,
    @start_time datetimeoffset,
    @message nvarchar(4000),
    @instance_id int = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @is_skip int = IIF(@outcome = 6, 1, 0), @oldest int;
    INSERT internal.job_history (
        job_id, step_id, step_name, outcome, start_time, seconds, retries, sql_message_id, sql_severity, message
    )
    VALUES (
        @job_id, 0, CASE @outcome WHEN 6 THEN N'(Skipped)' WHEN 7 THEN N'(Missed)' ELSE N'(Job outcome)' END, @outcome,
        @start_time, DATEDIFF(second, @start_time, SYSDATETIMEOFFSET()), 0, 0, 0, @message
    );
    SET @instance_id = SCOPE_IDENTITY();

    SET @oldest = (
        SELECT instance_id FROM internal.job_history
        WHERE job_id = @job_id AND IIF(outcome = 6, 1, 0) = @is_skip
        ORDER BY instance_id DESC OFFSET 1000 ROWS FETCH NEXT 1 ROWS ONLY
    );
    IF @oldest IS NOT NULL
        DELETE FROM internal.job_history
        WHERE job_id = @job_id AND instance_id <= @oldest AND IIF(outcome = 6, 1, 0) = @is_skip;
END;
