-- Takes an operation back from the queue, and returns 1 if no agent was quicker.
CREATE OR ALTER PROCEDURE internal.dequeue
    @operation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    -- Deleting by the clustered key takes locks in the order in which a claim does.
    DECLARE @position bigint = (SELECT MAX(position) FROM internal.queue WHERE operation_id = @operation_id);
    DELETE FROM internal.queue WHERE position = @position;
    RETURN @@ROWCOUNT;
END;
