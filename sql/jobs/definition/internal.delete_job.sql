-- Deletes a job. An agent that runs a step of it finds its turn gone, and cancels the step. Runs inside a transaction.
CREATE OR ALTER PROCEDURE internal.delete_job
    @job_id uniqueidentifier,
    @delete_history bit,
    @delete_unused_schedule bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @attached TABLE (schedule_id int PRIMARY KEY);
    INSERT @attached (schedule_id) SELECT schedule_id FROM internal.job_schedules WHERE job_id = @job_id;
    DELETE FROM internal.job_schedules WHERE job_id = @job_id;
    DELETE FROM internal.jobs WHERE job_id = @job_id;
    IF @delete_history = 1
        DELETE FROM internal.job_history WHERE job_id = @job_id;
    IF @delete_unused_schedule = 1
        DELETE FROM internal.schedules
        WHERE schedule_id IN (SELECT schedule_id FROM @attached)
            AND schedule_id NOT IN (SELECT schedule_id FROM internal.job_schedules);
END;
