-- An agent reads only what it is running.
CREATE OR ALTER PROCEDURE internal.require_claim
    @session_id uniqueidentifier,
    @operation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_agent;
    IF NOT EXISTS (SELECT 1 FROM internal.running WHERE operation_id = @operation_id AND session_id = @session_id)
        EXEC internal.refuse N'This agent does not hold operation {1}.', @operation_id;
END;
