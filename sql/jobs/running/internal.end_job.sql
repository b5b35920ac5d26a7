-- Ends a job's run. Runs inside a transaction that holds its row of job_activity.
CREATE OR ALTER PROCEDURE internal.end_job
    @job_id uniqueidentifier,
    @outcome int,
    @remark nvarchar(1000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @start_time datetimeoffset, @message nvarchar(4000), @history_id int;
    SELECT @start_time = ISNULL(a.start_time, @now), @message = CONCAT(
        CASE @outcome WHEN 1 THEN N'The job succeeded.' WHEN 0 THEN N'The job failed.' ELSE N'The job was stopped.' END,
        N' The Job was invoked by ', a.requested_by, N'.', N' It was told to stop by ' + a.stopped_by + N'.',
        N' The last step to run was step ' + CAST(s.step_id AS nvarchar(11)) + N' (' + s.step_name + N').', N' ' + @remark
    )
    FROM internal.job_activity AS a
    LEFT JOIN internal.job_steps AS s ON s.job_id = a.job_id AND s.step_id = a.last_step_id
    WHERE a.job_id = @job_id;
    EXEC internal.add_job_history @job_id, @outcome, @start_time, @message, @history_id OUTPUT;
    UPDATE internal.job_activity
    SET is_active = 0, turn = turn + 1, session_id = NULL, execution_id = NULL, start_time = @start_time, stop_time = @now,
        last_history_id = @history_id
    WHERE job_id = @job_id;

    IF EXISTS (
        SELECT 1 FROM internal.jobs
        WHERE job_id = @job_id AND (delete_level = 3 OR delete_level = CASE @outcome WHEN 1 THEN 1 WHEN 0 THEN 2 END)
    )
        EXEC internal.delete_job @job_id, 1, 1;
END;
