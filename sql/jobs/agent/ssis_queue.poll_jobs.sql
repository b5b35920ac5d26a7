-- Gives an agent the turns that are ready. Returns the time; all the turns that it holds, so that a lost reply loses
-- none; and the schedules that are due or need a plan.
CREATE OR ALTER PROCEDURE ssis_queue.poll_jobs
    @session_id uniqueidentifier,
    @accepting bit
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @zone nvarchar(100), @is_busy bit, @may_be_first bit;
    DECLARE @job_id uniqueidentifier, @turn bigint;
    SELECT
        @zone = zone_name,
        @is_busy = IIF(EXISTS (SELECT 1 FROM internal.job_activity WITH (NOLOCK) WHERE is_active = 1), 1, 0),
        @may_be_first = (SELECT may_be_first FROM internal.job_sessions WHERE session_id = @session_id),
        @accepting = IIF(@accepting = 1 AND EXISTS (SELECT 1 FROM internal.live_agents WHERE session_id = @session_id), 1, 0)
    FROM internal.job_clock;

    IF @is_busy = 1
        EXEC internal.end_lost_job_turns;
    IF @may_be_first = 1 AND @accepting = 1
        EXEC internal.fire_start_schedules @session_id;
    WHILE @is_busy = 1 AND @accepting = 1
    BEGIN
        SET @job_id = NULL;
        SELECT TOP (1) @job_id = job_id, @turn = turn FROM internal.ready_jobs;
        IF @job_id IS NULL
            BREAK;
        UPDATE internal.job_activity
        SET session_id = @session_id, turn = turn + 1, start_time = ISNULL(start_time, SYSDATETIMEOFFSET()),
            step_start_time = IIF(execution_id IS NULL, SYSDATETIMEOFFSET(), step_start_time)
        WHERE job_id = @job_id AND turn = @turn;
    END;

    SELECT @now AS server_time, @zone AS zone_name;

    -- A stop that is not committed yet must neither count nor block.
    SELECT a.job_id, a.turn, IIF(EXISTS (
        SELECT 1 FROM internal.job_activity AS stopped WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        WHERE stopped.job_id = a.job_id AND stopped.stopped_by IS NOT NULL
    ), 1, 0) AS stopping
    FROM internal.job_activity AS a WITH (NOLOCK)
    WHERE @is_busy = 1 AND a.session_id = @session_id;

    SELECT
        job_id, schedule_id, plan_version, changed_time, planned_zone, handled_until, freq_type, freq_interval,
        freq_subday_type, freq_subday_interval, freq_relative_interval, freq_recurrence_factor, active_start_date,
        active_end_date, active_start_time, active_end_time
    FROM internal.active_schedules
    WHERE @accepting = 1 AND (planned_zone IS NULL OR planned_zone <> @zone OR next_run <= @now);
END;
GO
GRANT EXECUTE ON ssis_queue.poll_jobs TO ssis_agent;
