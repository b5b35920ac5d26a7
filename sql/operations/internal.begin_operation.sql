-- Records an operation, which its caller may read, change and share. Runs inside a transaction.
CREATE OR ALTER PROCEDURE internal.begin_operation
    @operation_type smallint,
    @object_type smallint,
    @object_id bigint,
    @object_name nvarchar(260),
    @status int,
    @operation_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @sid varbinary(85) = internal.caller_sid();
    INSERT internal.operations (
        operation_type, created_time, object_type, object_id, object_name, status, start_time, end_time,
        caller_sid, caller_name, operation_guid, server_name
    )
    VALUES (
        @operation_type, @now, @object_type, @object_id, @object_name, @status,
        IIF(@status = 1, NULL, @now), IIF(@status IN (4, 7), @now, NULL),
        @sid, ISNULL(SUSER_SNAME(), USER_NAME()), NEWID(),
        IIF(@status = 1, NULL, CAST(SERVERPROPERTY('ServerName') AS nvarchar(128)))
    );
    SET @operation_id = SCOPE_IDENTITY();

    INSERT internal.operation_permissions (sid, object_id, permission_type, is_role, is_deny, grantor_sid)
    VALUES (@sid, @operation_id, 1, 0, 0, @sid), (@sid, @operation_id, 2, 0, 0, @sid), (@sid, @operation_id, 4, 0, 0, @sid);
END;
