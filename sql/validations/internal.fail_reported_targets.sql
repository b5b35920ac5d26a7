-- Fails each package and reference of a validation that an error message names.
CREATE OR ALTER PROCEDURE internal.fail_reported_targets
    @validation_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE internal.extended_operation_info
    SET status = 4, end_time = SYSDATETIMEOFFSET()
    WHERE operation_id = @validation_id
        AND info_id IN (SELECT extended_info_id FROM internal.operation_messages WHERE operation_id = @validation_id);
END;
