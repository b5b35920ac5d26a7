-- Opens an agent's session. A named agent is always the same worker; an unnamed one takes over a worker of its
-- machine and account that is not in use.
CREATE OR ALTER PROCEDURE ssis_queue.register
    @session_id uniqueidentifier,
    @name nvarchar(256),
    @machine_name nvarchar(256),
    @account nvarchar(256),
    @workers int,
    @lease_ms int,
    @total_memory_kb bigint,
    @available_memory_kb bigint,
    @total_page_file_kb bigint,
    @available_page_file_kb bigint,
    @cpu_count int
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetime2 = SYSUTCDATETIME(), @worker_agent_id uniqueidentifier;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    -- Agents that start together take turns, or they would choose the same worker.
    UPDATE internal.installed_sources SET digest = digest;
    SET @worker_agent_id = (SELECT worker_agent_id FROM internal.agent_sessions WHERE session_id = @session_id);
    IF @worker_agent_id IS NULL
    BEGIN
        SELECT TOP (1) @worker_agent_id = w.worker_agent_id
        FROM internal.worker_agents AS w
        WHERE w.agent_name = @name OR (
            @name IS NULL AND w.agent_name IS NULL AND w.machine_name = @machine_name AND w.user_account = @account
            AND NOT EXISTS (
                SELECT 1 FROM internal.agent_sessions AS s
                WHERE s.worker_agent_id = w.worker_agent_id
                    AND s.expired = 0 AND s.last_seen > DATEADD(millisecond, -s.lease_ms, @now)
            )
        )
        ORDER BY w.registered_time;

        IF @worker_agent_id IS NULL
        BEGIN
            -- Killing and restarting an agent is no way around having disabled it.
            SET @worker_agent_id = NEWID();
            INSERT internal.worker_agents (
                worker_agent_id, is_enabled, agent_name, display_name, machine_name, user_account, registered_time
            )
            SELECT
                @worker_agent_id, ISNULL(MAX(CAST(is_enabled AS int)), 1), @name, ISNULL(@name, @machine_name),
                @machine_name, @account, SYSDATETIMEOFFSET()
            FROM internal.worker_agents
            WHERE @name IS NULL AND agent_name IS NULL AND machine_name = @machine_name AND user_account = @account;
        END;
        ELSE
            UPDATE internal.worker_agents
            SET machine_name = @machine_name, user_account = @account
            WHERE worker_agent_id = @worker_agent_id;

        DELETE FROM internal.agent_sessions
        WHERE worker_agent_id = @worker_agent_id AND expired = 1 AND last_seen < DATEADD(day, -7, @now);
        INSERT internal.agent_sessions (
            session_id, worker_agent_id, workers, lease_ms, last_seen, reached_since, accepting, expired, claim_number,
            total_memory_kb, available_memory_kb, total_page_file_kb, available_page_file_kb, cpu_count
        )
        VALUES (
            @session_id, @worker_agent_id, @workers, @lease_ms, @now, @now, 1, 0, 0,
            @total_memory_kb, @available_memory_kb, @total_page_file_kb, @available_page_file_kb, @cpu_count
        );
    END;
    COMMIT TRANSACTION;

    SELECT @worker_agent_id AS worker_agent_id, DATEPART(tzoffset, SYSDATETIMEOFFSET()) AS offset_minutes;
END;
GO
GRANT EXECUTE ON ssis_queue.register TO ssis_agent;
