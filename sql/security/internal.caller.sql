-- One row about the caller. A sysadmin is dbo in every database, and so is the administrator of an Azure server.
CREATE OR ALTER VIEW internal.caller
AS
SELECT
    IIF(USER_NAME() = N'dbo' OR IS_MEMBER(N'ssis_admin') = 1, 1, 0) AS is_admin,
    IIF(USER_NAME() = N'dbo' OR IS_MEMBER(N'ssis_admin') = 1 OR IS_MEMBER(N'ssis_logreader') = 1, 1, 0) AS reads_logs;
