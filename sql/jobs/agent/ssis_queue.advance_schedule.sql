-- Stores a schedule's new plan, fires its occurrence and records what it missed: all of it, for one agent only.
CREATE OR ALTER PROCEDURE ssis_queue.advance_schedule
    @session_id uniqueidentifier,
    @job_id uniqueidentifier,
    @schedule_id int,
    @plan_version int,
    @zone nvarchar(100),
    @handled_until datetime2,
    @next_run datetimeoffset,
    @occurrence nvarchar(40),
    @missed nvarchar(1000)
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @won int;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.job_schedules
    SET plan_version = plan_version + 1, planned_zone = @zone, handled_until = @handled_until, next_run = @next_run
    WHERE job_id = @job_id AND schedule_id = @schedule_id AND plan_version = @plan_version;
    SET @won = @@ROWCOUNT;
    IF @won = 1 AND @missed IS NOT NULL
        EXEC internal.add_job_history @job_id, 7, @now, @missed;
    IF @won = 1 AND @occurrence IS NOT NULL
        EXEC internal.fire_schedule @job_id, @schedule_id, 1, @occurrence;
    COMMIT TRANSACTION;
END;
GO
GRANT EXECUTE ON ssis_queue.advance_schedule TO ssis_agent;
