-- Offers a job to the agents. Returns 0 if it is running already, and else 1.
CREATE OR ALTER PROCEDURE internal.begin_job
    @job_id uniqueidentifier,
    @step_id int,
    @source int,
    @requested_by nvarchar(300)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @begun int;
    UPDATE internal.job_activity
    SET is_active = 1, turn = turn + 1, requested_time = @now, requested_source = @source, requested_by = @requested_by,
        stopped_by = NULL, start_time = NULL, stop_time = NULL, step_id = @step_id, retries = 0, not_before = @now,
        last_step_id = NULL, last_step_time = NULL
    WHERE job_id = @job_id AND is_active = 0;
    SET @begun = @@ROWCOUNT;
    RETURN @begun;
END;
