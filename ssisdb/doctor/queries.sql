-- What the doctor asks of a server.

-- name: server
SELECT
    CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(128)) AS version,
    CAST(SERVERPROPERTY('Edition') AS nvarchar(128)) AS edition,
    CAST(SERVERPROPERTY('EngineEdition') AS int) AS engine, name AS [database], compatibility_level
FROM sys.databases
WHERE name = DB_NAME();

-- name: rights
SELECT
    SUSER_SNAME() AS login, USER_NAME() AS [user],
    IIF(USER_NAME() = N'dbo' OR IS_MEMBER(N'db_owner') = 1, 1, 0) AS is_owner,
    IIF(USER_NAME() = N'dbo' OR IS_MEMBER(N'ssis_admin') = 1, 1, 0) AS is_admin,
    IIF(SCHEMA_ID(N'ssis_queue') IS NULL, 0, 1) AS is_installed;

-- name: agents
SELECT name, workers FROM ssis_queue.agents WHERE state = N'online' ORDER BY name;

-- name: variable
SELECT v.value
FROM catalog.environment_variables AS v
JOIN catalog.environments AS e ON e.environment_id = v.environment_id
JOIN catalog.folders AS f ON f.folder_id = e.folder_id
WHERE f.name = @folder;

-- name: missing_package
DECLARE @execution_id bigint;
EXEC catalog.create_execution @folder, N'Absent', N'Absent.dtsx', @execution_id = @execution_id OUTPUT;

-- name: clean_up
IF EXISTS (
    SELECT 1 FROM catalog.projects AS p JOIN catalog.folders AS f ON f.folder_id = p.folder_id WHERE f.name = @folder
)
    EXEC catalog.delete_project @folder, N'Probe';
IF EXISTS (
    SELECT 1 FROM catalog.environments AS e JOIN catalog.folders AS f ON f.folder_id = e.folder_id WHERE f.name = @folder
)
    EXEC catalog.delete_environment @folder, N'Probe';
IF EXISTS (SELECT 1 FROM catalog.folders WHERE name = @folder)
    EXEC catalog.delete_folder @folder;
