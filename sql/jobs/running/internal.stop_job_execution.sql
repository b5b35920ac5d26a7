-- Stops the package of a step. Whoever may stop the job need have no right on its execution.
CREATE OR ALTER PROCEDURE internal.stop_job_execution
    @execution_id bigint
WITH EXECUTE AS 'ssis_job_runner'
AS
BEGIN
    SET NOCOUNT ON;
    BEGIN TRY
        IF EXISTS (SELECT 1 FROM internal.operations WHERE operation_id = @execution_id AND status IN (2, 5))
            EXEC catalog.stop_operation @execution_id;
    END TRY
    BEGIN CATCH
        -- It may have ended just now.
        IF EXISTS (SELECT 1 FROM internal.operations WHERE operation_id = @execution_id AND status IN (2, 5))
            THROW;
    END CATCH;
END;
