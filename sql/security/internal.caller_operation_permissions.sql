-- What the caller was granted on operations, and not denied.
CREATE OR ALTER VIEW internal.caller_operation_permissions
AS
SELECT granted.object_id, granted.permission_type
FROM internal.operation_permissions AS granted
WHERE granted.is_deny = 0
    AND granted.sid IN (SELECT sid FROM internal.caller_sids)
    AND NOT EXISTS (
        SELECT 1
        FROM internal.operation_permissions AS denied
        WHERE denied.object_id = granted.object_id
            AND denied.permission_type = granted.permission_type
            AND denied.is_deny = 1
            AND denied.sid IN (SELECT sid FROM internal.caller_sids)
    );
