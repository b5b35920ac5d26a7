-- The caller, and every role and group that it belongs to. A token need not give a role's sid.
-- Under EXECUTE AS it also lists the database's owner, as the authenticator, whose rights the caller does not have.
CREATE OR ALTER VIEW internal.caller_sids
AS
SELECT COALESCE(token.sid, internal.principal_sid(token.principal_id)) AS sid
FROM sys.user_token AS token
WHERE token.usage = N'GRANT OR DENY'
UNION ALL
SELECT SUSER_SID();
