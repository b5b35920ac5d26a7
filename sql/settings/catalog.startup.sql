-- Ends the operations that neither the queue nor an agent holds. Those of an agent are left to its lease, because
-- packages go on while the server restarts.
CREATE OR ALTER PROCEDURE catalog.startup
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF NOT EXISTS (SELECT 1 FROM internal.caller WHERE is_admin = 1)
        AND ISNULL(IS_MEMBER(N'ssis_failover_monitoring_agent'), 0) = 0
        EXEC internal.fail 27219;

    DECLARE @suspects TABLE (operation_id bigint PRIMARY KEY);
    DECLARE @operation_id bigint = 0;
    INSERT @suspects (operation_id) SELECT operation_id FROM internal.operations WHERE status IN (2, 5, 8);
    WHILE 1 = 1
    BEGIN
        SET @operation_id = (SELECT MIN(operation_id) FROM @suspects WHERE operation_id > @operation_id);
        IF @operation_id IS NULL
            BREAK;
        -- In this order, the one in which an operation moves.
        IF EXISTS (SELECT 1 FROM internal.queue WHERE operation_id = @operation_id)
            CONTINUE;
        IF EXISTS (SELECT 1 FROM internal.running WHERE operation_id = @operation_id)
            CONTINUE;
        SET XACT_ABORT ON;
        BEGIN TRANSACTION;
        EXEC internal.end_operation @operation_id, 6, N'No agent holds this operation.';
        COMMIT TRANSACTION;
    END;
    EXEC internal.log_operation 1, NULL, NULL, NULL, 7;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.startup TO ssis_admin, ssis_failover_monitoring_agent;
