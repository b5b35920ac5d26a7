-- Every grant and deny on the objects that the caller may read.
CREATE OR ALTER VIEW catalog.explicit_object_permissions
AS
SELECT
    p.object_type, p.object_id, internal.principal_id(p.sid) AS principal_id, p.permission_type, p.is_deny,
    internal.principal_id(p.grantor_sid) AS grantor_id
FROM internal.object_permissions AS p
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR internal.may(p.object_type, p.object_id, 1) = 1;
GO
GRANT SELECT ON catalog.explicit_object_permissions TO public;
