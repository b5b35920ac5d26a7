-- Logs a message that is no package's event.
CREATE OR ALTER PROCEDURE internal.add_message
    @operation_id bigint,
    @message_type smallint,
    @message nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    INSERT internal.operation_messages (operation_id, message_time, message_type, message_source_type, message)
    VALUES (@operation_id, SYSDATETIMEOFFSET(), @message_type, 10, @message);
END;
