-- Moves the steps from @first_step_id on by one place, with all that refers to them. Runs after internal.touch_job.
CREATE OR ALTER PROCEDURE internal.renumber_job_steps
    @job_id uniqueidentifier,
    @first_step_id int,
    @change int
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE internal.job_steps
    SET step_id = step_id + IIF(step_id >= @first_step_id, @change, 0),
        on_success_step_id = on_success_step_id + IIF(on_success_step_id >= @first_step_id, @change, 0),
        on_fail_step_id = on_fail_step_id + IIF(on_fail_step_id >= @first_step_id, @change, 0)
    WHERE job_id = @job_id;
    UPDATE internal.job_activity SET step_id = step_id + @change WHERE job_id = @job_id AND step_id >= @first_step_id;
    -- A job that starts at its first step starts at a new first step too.
    UPDATE internal.jobs
    SET start_step_id = start_step_id + @change
    WHERE job_id = @job_id AND start_step_id >= @first_step_id AND start_step_id > 1;
END;
