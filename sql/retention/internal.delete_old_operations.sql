-- Deletes one batch of what ended, or was created and never started, before @cutoff. Returns 1 if it found any.
-- A batch stays under the 5,000 locks at which SQL Server locks a table, so running executions never wait for it.
CREATE OR ALTER PROCEDURE internal.delete_old_operations
    @cutoff datetimeoffset
AS
BEGIN
    SET NOCOUNT ON;
    SET DEADLOCK_PRIORITY LOW;
    DECLARE @old TABLE (operation_id bigint PRIMARY KEY);
    DECLARE @batch int = 1000;
    INSERT @old (operation_id)
    SELECT TOP (50) operation_id
    FROM internal.operations WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    WHERE created_time < @cutoff AND (end_time < @cutoff OR status = 1)
    ORDER BY created_time;
    IF @@ROWCOUNT = 0
        RETURN 0;

    DELETE TOP (@batch) FROM internal.event_message_context WHERE operation_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.event_messages WHERE operation_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.operation_messages WHERE operation_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.execution_executables WHERE execution_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.executable_statistics WHERE execution_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.execution_component_phases WHERE execution_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.execution_data_statistics WHERE execution_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.path_totals WHERE execution_id IN (SELECT operation_id FROM @old);
    IF @@ROWCOUNT = @batch
        RETURN 1;
    DELETE TOP (@batch) FROM internal.execution_parameter_values
    WHERE execution_id IN (
        SELECT o.operation_id FROM @old AS old JOIN internal.operations AS o ON o.operation_id = old.operation_id
        WHERE o.status NOT IN (1, 2, 5, 8)
    );
    IF @@ROWCOUNT = @batch
        RETURN 1;

    -- One that was never started may have been by now.
    DELETE FROM internal.operations WHERE operation_id IN (SELECT operation_id FROM @old) AND status NOT IN (2, 5, 8);
    RETURN 1;
END;
