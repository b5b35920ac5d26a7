-- Waits for an operation that was started earlier. The client of ssisdb calls this; it is not for agents.
CREATE OR ALTER PROCEDURE ssis_queue.wait_for_end
    @operation_id bigint,
    @timeout_ms bigint,
    @fail_unserved bit
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @status int = (SELECT status FROM catalog.operations WHERE operation_id = @operation_id);
    IF @status IS NULL
        EXEC internal.fail 27105, @operation_id;
    IF @status NOT IN (2, 5, 8)
        RETURN 0;
    EXEC internal.require_no_transaction N'This call';
    SET @fail_unserved = IIF(@fail_unserved = 1 AND internal.may(4, @operation_id, 2) = 1, 1, 0);
    EXEC internal.wait_for_operation @operation_id, @timeout_ms, @status OUTPUT, @fail_unserved;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_queue.wait_for_end TO public;
