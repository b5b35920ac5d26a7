-- Starts a job for one occurrence of a schedule, or records why not. Runs inside a transaction.
CREATE OR ALTER PROCEDURE internal.fire_schedule
    @job_id uniqueidentifier,
    @schedule_id int,
    @source int,
    @occurrence nvarchar(40)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @begun int, @message nvarchar(4000);
    DECLARE @step_id int = (SELECT start_step_id FROM internal.jobs WHERE job_id = @job_id);
    DECLARE @schedule nvarchar(300) = (
        SELECT CONCAT(N'Schedule ', schedule_id, N' (', name, N')') FROM internal.schedules WHERE schedule_id = @schedule_id
    );
    IF NOT EXISTS (SELECT 1 FROM internal.job_steps WHERE job_id = @job_id AND step_id = @step_id)
    BEGIN
        SET @message = CONCAT(@schedule, N' was due at ', @occurrence, N', but the job has no step ', @step_id, N'.');
        EXEC internal.add_job_history @job_id, 7, @now, @message;
        RETURN;
    END;

    EXEC @begun = internal.begin_job @job_id, @step_id, @source, @schedule;
    SET @message = CONCAT(@schedule, N' was due at ', @occurrence, N', and was skipped: the job was still running.');
    IF @begun = 0
        EXEC internal.add_job_history @job_id, 6, @now, @message;
END;
