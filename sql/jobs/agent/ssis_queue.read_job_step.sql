-- The step of a turn that the agent holds, and how its execution ended if it has had one.
CREATE OR ALTER PROCEDURE ssis_queue.read_job_step
    @session_id uniqueidentifier,
    @job_id uniqueidentifier,
    @turn bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    SELECT
        j.name, s.step_id, s.step_name, s.subsystem, s.command, s.database_name, s.database_user_name, s.output_file_name,
        s.flags, a.start_time, SYSDATETIMEOFFSET() AS server_time, CAST(SERVERPROPERTY('ServerName') AS nvarchar(128)) AS server_name,
        a.execution_id, o.status, internal.first_errors(a.execution_id) AS errors
    FROM internal.job_activity AS a
    JOIN internal.jobs AS j ON j.job_id = a.job_id
    JOIN internal.job_steps AS s ON s.job_id = a.job_id AND s.step_id = a.step_id
    LEFT JOIN internal.operations AS o ON o.operation_id = a.execution_id
    WHERE a.job_id = @job_id AND a.turn = @turn AND a.session_id = @session_id;
END;
GO
GRANT EXECUTE ON ssis_queue.read_job_step TO ssis_agent;
