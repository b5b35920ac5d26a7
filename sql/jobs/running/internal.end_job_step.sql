-- Records an attempt at a step, and moves the job on. Runs inside a transaction that holds its row of job_activity.
-- A step whose agent went silent may still be running, so nothing follows it, not even a retry.
CREATE OR ALTER PROCEDURE internal.end_job_step
    @job_id uniqueidentifier,
    @outcome int,
    @message nvarchar(max),
    @sql_message_id int,
    @sql_severity int,
    @is_lost bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @step_id int, @is_stopped bit, @action int, @next_step_id int;
    DECLARE @retry_minutes int, @history_id int, @job_outcome int, @remark nvarchar(1000);
    SELECT
        @step_id = a.step_id, @is_stopped = IIF(a.stopped_by IS NULL, 0, 1), @retry_minutes = s.retry_interval,
        @action = IIF(@outcome = 1, s.on_success_action, s.on_fail_action),
        @next_step_id = IIF(@outcome = 1, s.on_success_step_id, s.on_fail_step_id)
    FROM internal.job_activity AS a
    JOIN internal.job_steps AS s ON s.job_id = a.job_id AND s.step_id = a.step_id
    WHERE a.job_id = @job_id;
    IF @outcome = 0 AND @is_lost = 0 AND @is_stopped = 0 AND EXISTS (
        SELECT 1
        FROM internal.job_activity AS a
        JOIN internal.job_steps AS s ON s.job_id = a.job_id AND s.step_id = a.step_id
        WHERE a.job_id = @job_id AND a.retries < s.retry_attempts
    )
        SET @outcome = 2;

    INSERT internal.job_history (
        job_id, step_id, step_name, outcome, start_time, seconds, retries, sql_message_id, sql_severity, message,
        execution_id, lost_turn
    )
    SELECT
        @job_id, s.step_id, s.step_name, @outcome, a.step_start_time, DATEDIFF(second, a.step_start_time, @now), a.retries,
        @sql_message_id, @sql_severity, @message, a.execution_id, IIF(@is_lost = 1 AND a.execution_id IS NULL, a.turn, NULL)
    FROM internal.job_activity AS a
    JOIN internal.job_steps AS s ON s.job_id = a.job_id AND s.step_id = a.step_id
    WHERE a.job_id = @job_id;
    SET @history_id = SCOPE_IDENTITY();
    UPDATE internal.job_steps SET last_history_id = @history_id WHERE job_id = @job_id AND step_id = @step_id;

    SET @next_step_id = CASE WHEN @outcome = 2 THEN @step_id WHEN @action = 3 THEN @step_id + 1 ELSE @next_step_id END;
    SET @job_outcome = CASE
        WHEN @is_lost = 1 THEN 0
        WHEN @outcome = 3 THEN 3
        WHEN @outcome = 2 THEN NULL
        WHEN @action = 1 THEN 1
        WHEN @action = 2 THEN 0
        WHEN @is_stopped = 1 THEN 3
    END;
    IF @job_outcome IS NULL AND NOT EXISTS (SELECT 1 FROM internal.job_steps WHERE job_id = @job_id AND step_id = @next_step_id)
        SELECT @job_outcome = 0, @remark = CONCAT(N'It leads to step ', @next_step_id, N', which does not exist.');

    UPDATE internal.job_activity
    SET turn = turn + 1, session_id = NULL, execution_id = NULL, last_step_id = @step_id, last_step_time = step_start_time,
        step_id = @next_step_id, retries = IIF(@outcome = 2, retries + 1, 0),
        not_before = DATEADD(minute, IIF(@outcome = 2, @retry_minutes, 0), @now)
    WHERE job_id = @job_id;
    IF @job_outcome IS NOT NULL
        EXEC internal.end_job @job_id, @job_outcome, @remark;
    ELSE
        EXEC internal.trim_job_history @job_id, @outcome;
END;
