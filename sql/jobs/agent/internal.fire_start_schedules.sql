-- "When the agent starts" means the first of the running agents. An earlier one that was killed looks alive until its
-- lease runs out, so this decides nothing before each earlier one has either been heard from or been found dead.
CREATE OR ALTER PROCEDURE internal.fire_start_schedules
    @session_id uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @number int, @start_time datetimeoffset, @start_utc datetime2, @last_seen datetime2, @decided int;
    DECLARE @due TABLE (n int IDENTITY(1, 1) PRIMARY KEY, job_id uniqueidentifier, schedule_id int);
    DECLARE @n int = 1, @job_id uniqueidentifier, @schedule_id int;
    SELECT @number = session_number, @start_time = start_time, @start_utc = start_utc
    FROM internal.job_sessions
    WHERE session_id = @session_id;
    SELECT @last_seen = MAX(s.last_seen)
    FROM internal.job_sessions AS earlier
    JOIN internal.agent_sessions AS s ON s.session_id = earlier.session_id
    WHERE earlier.session_number < @number AND s.expired = 0;
    IF @last_seen <= @start_utc
        RETURN;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.job_sessions SET may_be_first = 0 WHERE session_number = @number AND may_be_first = 1;
    SET @decided = @@ROWCOUNT;
    IF @decided = 1 AND @last_seen IS NULL
        INSERT @due (job_id, schedule_id)
        SELECT job_id, MIN(schedule_id)
        FROM internal.active_schedules
        WHERE freq_type = 64 AND changed_time <= @start_time
            AND (SELECT today FROM internal.job_today) BETWEEN active_start_date AND active_end_date
        GROUP BY job_id;
    WHILE EXISTS (SELECT 1 FROM @due WHERE n = @n)
    BEGIN
        SELECT @job_id = job_id, @schedule_id = schedule_id FROM @due WHERE n = @n;
        EXEC internal.fire_schedule @job_id, @schedule_id, 3, N'the start of the agent';
        SET @n += 1;
    END;
    COMMIT TRANSACTION;
END;
