-- Hands an .ispac, or packages for an existing project, to the agent.
CREATE OR ALTER PROCEDURE internal.queue_deployment
    @operation_type smallint,
    @folder_id bigint,
    @folder_name nvarchar(128),
    @project_id bigint,
    @project_name nvarchar(128),
    @project_stream varbinary(max),
    @packages catalog.Package_Table_Type READONLY,
    @operation_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @queued int, @stream varbinary(max) = @project_stream;  -- A cached plan would keep a parameter's value.
    EXEC internal.require_no_transaction N'A deployment';

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.begin_operation @operation_type, 20, @project_id, @project_name, 5, @operation_id OUTPUT;
    INSERT internal.deployments (operation_id, folder_id, folder_name, project_id, project_name, project_stream)
    SELECT @operation_id, @folder_id, @folder_name, @project_id, @project_name, @stream
    WHERE NOT EXISTS (
        SELECT 1 FROM internal.deployments WITH (UPDLOCK, HOLDLOCK)
        WHERE folder_id = @folder_id AND project_name = @project_name
    );
    SET @queued = @@ROWCOUNT;
    IF @queued = 1
    BEGIN
        INSERT internal.deployment_packages (operation_id, name, package_data)
        SELECT @operation_id, name, package_data FROM @packages;
        EXEC internal.enqueue @operation_id, 1;
    END;
    ELSE
        UPDATE internal.operations SET status = 4, end_time = SYSDATETIMEOFFSET() WHERE operation_id = @operation_id;
    COMMIT TRANSACTION;
    SET XACT_ABORT OFF;
    IF @queued = 0
        EXEC internal.fail 27118, @project_name;
END;
