-- Names an agent that may run an execution created with @runinscaleout = 1 and @useanyworker = 0.
CREATE OR ALTER PROCEDURE catalog.add_execution_worker
    @execution_id bigint,
    @workeragent_id uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    IF @execution_id IS NULL OR @workeragent_id IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    EXEC internal.find_unstarted_execution @execution_id, 27121;
    IF NOT EXISTS (SELECT 1 FROM internal.scale_out_executions WHERE execution_id = @execution_id)
        EXEC internal.fail 27255;
    IF NOT EXISTS (SELECT 1 FROM internal.worker_agents WHERE worker_agent_id = @workeragent_id)
        EXEC internal.fail 27243, @workeragent_id;

    INSERT internal.execution_workers (execution_id, worker_agent_id)
    SELECT @execution_id, @workeragent_id
    WHERE NOT EXISTS (
        SELECT 1 FROM internal.execution_workers WHERE execution_id = @execution_id AND worker_agent_id = @workeragent_id
    );
    RETURN 0;
END;
