-- What a deployment was sent: a stream, or packages and the version to add them to.
CREATE OR ALTER PROCEDURE ssis_queue.read_deployment
    @session_id uniqueidentifier,
    @operation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_claim @session_id, @operation_id;
    SELECT d.project_stream, p.object_version_lsn
    FROM internal.deployments AS d
    LEFT JOIN internal.projects AS p ON p.project_id = d.project_id
    WHERE d.operation_id = @operation_id;

    SELECT name, package_data FROM internal.deployment_packages WHERE operation_id = @operation_id;
END;
GO
GRANT EXECUTE ON ssis_queue.read_deployment TO ssis_agent;
