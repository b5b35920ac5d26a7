-- Queues an execution. With SYNCHRONIZED it waits for the end; a failed package raises nothing, as in the original.
CREATE OR ALTER PROCEDURE catalog.start_execution
    @execution_id bigint,
    @retry_count int = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @execution_id IS NULL OR @retry_count IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @execution_id <= 0
    BEGIN
        EXEC internal.reject 27101, N'execution_id';
        RETURN 1;
    END;
    IF @retry_count < 0
    BEGIN
        EXEC internal.reject 27101, N'retry_count';
        RETURN 1;
    END;

    DECLARE @synchronized bit, @status int;
    EXEC internal.queue_execution @execution_id, @synchronized OUTPUT;
    IF @synchronized = 1
        EXEC internal.wait_for_operation @execution_id, NULL, @status OUTPUT;
    ELSE IF @@TRANCOUNT = 0
        EXEC internal.wait_for_claim @execution_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.start_execution TO public;
