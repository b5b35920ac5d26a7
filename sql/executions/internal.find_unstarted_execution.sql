-- Checks that the caller may change an execution and that it has not been started, else raises @started_error.
CREATE OR ALTER PROCEDURE internal.find_unstarted_execution
    @execution_id bigint,
    @started_error int,
    @project_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @status int;
    SELECT @status = o.status, @project_id = o.object_id
    FROM internal.executions AS e
    JOIN internal.operations AS o ON o.operation_id = e.execution_id
    WHERE e.execution_id = @execution_id;
    IF @status IS NULL OR internal.may(4, @execution_id, 2) = 0
        EXEC internal.fail 27103, @execution_id;
    -- What a caller's transaction sets must not be left out by a start from another session.
    IF @status = 1 AND @@TRANCOUNT > 0
        SELECT @status = status FROM internal.operations WITH (UPDLOCK) WHERE operation_id = @execution_id;
    IF @status <> 1
        EXEC internal.fail @started_error, @execution_id;
END;
