-- The caller, and every role and group that it belongs to.
CREATE OR ALTER VIEW internal.caller_sids
AS
SELECT token.sid FROM sys.user_token AS token
UNION ALL
SELECT SUSER_SID();
