-- Starts the package that the step of a turn names, once, and returns its execution; none if the job was stopped.
-- With @hand_back the turn ends, and any agent concludes the step when the execution has ended.
CREATE OR ALTER PROCEDURE ssis_queue.start_job_execution
    @session_id uniqueidentifier,
    @job_id uniqueidentifier,
    @turn bigint,
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @reference_id bigint,
    @parameters nvarchar(max),
    @overrides nvarchar(max),
    @hand_back bit
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @execution_id bigint, @is_new int, @owner_name nvarchar(128);
    BEGIN TRY
        BEGIN TRANSACTION;
        UPDATE internal.job_activity
        SET session_id = IIF(@hand_back = 1, NULL, @session_id)
        WHERE job_id = @job_id AND turn = @turn AND session_id = @session_id AND execution_id IS NULL AND stopped_by IS NULL;
        SET @is_new = @@ROWCOUNT;
        IF @is_new = 1
        BEGIN
            SELECT @owner_name = j.owner_name
            FROM internal.job_activity AS a
            JOIN internal.jobs AS j ON j.job_id = a.job_id
            JOIN internal.job_steps AS s ON s.job_id = a.job_id AND s.step_id = a.step_id
            WHERE a.job_id = @job_id AND s.subsystem = N'SSIS'
                AND CHARINDEX(CONCAT(@folder_name, N'/', @project_name, N'/', @package_name), REPLACE(s.command, NCHAR(92), N'/')) > 0;
            IF @owner_name IS NULL
                EXEC internal.refuse N'The step does not name the package {1}.', @package_name;
            EXEC internal.queue_job_execution @folder_name, @project_name, @package_name, @reference_id, @parameters,
                @overrides, @execution_id OUTPUT;
            UPDATE internal.job_activity SET execution_id = @execution_id WHERE job_id = @job_id;
            UPDATE internal.executions SET job_id = @job_id, executed_as_name = @owner_name WHERE execution_id = @execution_id;
            UPDATE internal.operations SET caller_name = @owner_name WHERE operation_id = @execution_id;
        END;
        COMMIT TRANSACTION;
    END TRY
    BEGIN CATCH
        IF @@TRANCOUNT > 0
            ROLLBACK TRANSACTION;
        THROW;
    END CATCH;
    SELECT execution_id FROM internal.job_activity WHERE job_id = @job_id AND turn = @turn AND execution_id IS NOT NULL;
END;
GO
GRANT EXECUTE ON ssis_queue.start_job_execution TO ssis_agent;
