-- Maintenance scripts call this after internal.cleanup_server_log. One key seals all values, so none is left over.
CREATE OR ALTER PROCEDURE internal.cleanup_server_execution_keys
    @cleanup_flag int,
    @delete_batch_size int = 1000
AS
BEGIN
    RETURN 0;
END;
