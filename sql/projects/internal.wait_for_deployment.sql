-- Waits for a deployment, and raises @error with its reason if it failed.
CREATE OR ALTER PROCEDURE internal.wait_for_deployment
    @operation_id bigint,
    @error int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @status int, @reason nvarchar(1500);
    EXEC internal.wait_for_operation @operation_id, NULL, @status OUTPUT;
    IF @status = 7
        RETURN;
    SET @reason = internal.first_errors(@operation_id);
    EXEC internal.fail @error, @operation_id, @reason;
END;
