-- Has agents plan a job's or a schedule's occurrences anew, from now on. Runs inside a transaction.
CREATE OR ALTER PROCEDURE internal.drop_plans
    @job_id uniqueidentifier,
    @schedule_id int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET();
    UPDATE internal.job_schedules
    SET plan_version = plan_version + 1, changed_time = @now, planned_zone = NULL
    WHERE job_id = ISNULL(@job_id, job_id) AND schedule_id = ISNULL(@schedule_id, schedule_id);

    INSERT internal.job_history (
        job_id, step_id, step_name, outcome, start_time, seconds, retries, sql_message_id, sql_severity, message
    )
    SELECT job_id, 0, N'(Missed)', 7, @now, 0, 0, 0, 0, CONCAT(
        N'What was due since ', CONVERT(nvarchar(19), next_run, 120),
        N' did not run: no agent had started it when the job or its schedule was changed.'
    )
    FROM internal.job_schedules
    WHERE job_id = ISNULL(@job_id, job_id) AND schedule_id = ISNULL(@schedule_id, schedule_id) AND next_run <= @now;

    UPDATE internal.job_schedules
    SET next_run = NULL
    WHERE job_id = ISNULL(@job_id, job_id) AND schedule_id = ISNULL(@schedule_id, schedule_id);
END;
