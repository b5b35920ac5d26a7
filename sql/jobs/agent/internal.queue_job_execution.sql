-- Queues the package of a step, with the rights of the administrator who defined the step.
CREATE OR ALTER PROCEDURE internal.queue_job_execution
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @reference_id bigint,
    @parameters nvarchar(max),
    @overrides nvarchar(max),
    @execution_id bigint OUTPUT
WITH EXECUTE AS 'ssis_job_runner'
AS
BEGIN
    SET NOCOUNT ON;
    EXEC catalog.run_package @folder_name, @project_name, @package_name, NULL, @parameters, NULL, @overrides,
        @reference_id, 0, @execution_id OUTPUT;
END;
