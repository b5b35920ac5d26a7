-- Records an operation that has already ended.
CREATE OR ALTER PROCEDURE internal.log_operation
    @operation_type smallint,
    @object_type smallint,
    @object_id bigint,
    @object_name nvarchar(260),
    @status int
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @operation_id bigint;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.begin_operation @operation_type, @object_type, @object_id, @object_name, @status, @operation_id OUTPUT;
    COMMIT TRANSACTION;
END;
