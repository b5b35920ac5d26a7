-- Ends whatever an agent holds as ended unexpectedly. Nothing is run again. Runs inside a transaction.
CREATE OR ALTER PROCEDURE internal.revoke_claims
    @session_id uniqueidentifier,
    @reason nvarchar(1000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @operation_id bigint = 0;
    WHILE 1 = 1
    BEGIN
        SET @operation_id = (
            SELECT MIN(operation_id) FROM internal.running WITH (NOLOCK)
            WHERE session_id = @session_id AND operation_id > @operation_id
        );
        IF @operation_id IS NULL
            BREAK;
        -- The claim's lock comes first, so that a final write under way either wins whole or loses whole.
        UPDATE internal.claims SET last_batch = last_batch WHERE operation_id = @operation_id;
        IF EXISTS (SELECT 1 FROM internal.running WHERE operation_id = @operation_id)
        BEGIN
            UPDATE internal.claims SET revoked = 1 WHERE operation_id = @operation_id;
            EXEC internal.end_operation @operation_id, 6, @reason;
        END;
    END;
END;
