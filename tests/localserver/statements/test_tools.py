"""Queries of the kinds that SSMS and the Deployment Wizard send as they connect. Neither program is run."""

# ruff: noqa: E501

import pytest

from tests.support.transcripts import scripts, transcript

test_a_query_window = scripts(r"""
    DECLARE @e sysname = CAST(SERVERPROPERTY(N'EDITION') AS sysname) SELECT CASE WHEN @e = N'SQL Azure' THEN 2 ELSE 1 END AS 'Type', SERVERPROPERTY('EngineEdition'), SERVERPROPERTY('ProductVersion'), @@MICROSOFTVERSION / 0x01000000 => 1,3,16.0.1000.0,16
    SELECT host_platform FROM sys.dm_os_host_info EXEC ('SELECT CONVERT(nvarchar(40), CONNECTIONPROPERTY(''net_transport''))') => Linux | TCP
    SET ROWCOUNT 0 SET TEXTSIZE 2147483647 SET NOCOUNT OFF SET CONCAT_NULL_YIELDS_NULL ON SET ARITHABORT ON SET LOCK_TIMEOUT -1 SET QUERY_GOVERNOR_COST_LIMIT 0 SET DEADLOCK_PRIORITY NORMAL SET TRANSACTION ISOLATION LEVEL READ COMMITTED SELECT @@OPTIONS => 5496
    SET ANSI_NULLS ON SET ANSI_NULL_DFLT_ON ON SET ANSI_PADDING ON SET ANSI_WARNINGS ON SET CURSOR_CLOSE_ON_COMMIT OFF SET IMPLICIT_TRANSACTIONS OFF SET QUOTED_IDENTIFIER ON SET NOEXEC, PARSEONLY, FMTONLY OFF SET STATISTICS IO, TIME OFF SELECT SYSTEM_USER => sa
    SELECT SERVERPROPERTY('ProductLevel'), IIF(SERVERPROPERTY('ServerName') = @@SERVERNAME, 1, 0), CAST(SERVERPROPERTY('IsHadrEnabled') AS bit), IS_SRVROLEMEMBER('sysadmin') + IS_SRVROLEMEMBER('dbcreator') * 2 => RTM,1,False,3
    SELECT d.name, d.state, HAS_DBACCESS(d.name) FROM master.sys.databases d WHERE d.database_id <= 4 ORDER BY d.name => master,0,1; model,0,1; msdb,0,1; tempdb,0,1
    EXEC sp_executesql N'SELECT d.collation_name, d.compatibility_level FROM master.sys.databases d WHERE d.name = @p', N'@p nvarchar(4000)', N'master' => SQL_Latin1_General_CP1_CI_AS,160
    CREATE TABLE #v (id int, name sysname, internal int, value nvarchar(512)) INSERT #v EXEC master.dbo.xp_msver SELECT value FROM #v WHERE name = N'ProductVersion' => 16.0.1000.0
    SELECT l.name FROM sys.configurations c JOIN sys.syslanguages l ON l.langid = CAST(c.value_in_use AS int) WHERE c.configuration_id = 124 => us_english
    SELECT s.login_name, c.encrypt_option FROM sys.dm_exec_sessions s JOIN sys.dm_exec_connections c ON c.session_id = s.session_id WHERE s.session_id = @@SPID => sa,FALSE
""")


def test_the_deployment_wizard(catalog, server):
    if catalog.host.is_named:
        pytest.skip("the catalog is not on the local server")
    folder = catalog.folder()
    script = f"""
        SELECT CAST(SERVERPROPERTY('Edition') AS sysname), host_platform, SIGN(DB_ID('SSISDB')) FROM sys.dm_os_host_info
        DECLARE @properties TABLE (name nvarchar(256), value nvarchar(256))
        INSERT @properties SELECT property_name, property_value FROM [SSISDB].[catalog].[catalog_properties]
        SELECT ENCRYPTION_ALGORITHM, SIGN(CAST(SCHEMA_VERSION AS int)), SIGN(LEN(SCHEMA_BUILD)),
            SIGN(CAST(RETENTION_WINDOW AS int)), SIGN(CAST(MAX_PROJECT_VERSIONS AS int)),
            CAST(OPERATION_CLEANUP_ENABLED AS bit), CAST(VERSION_CLEANUP_ENABLED AS bit),
            CAST(SERVER_LOGGING_LEVEL AS int), ISNULL(SERVER_CUSTOMIZED_LOGGING_LEVEL, '')
        FROM @properties PIVOT (MAX(value) FOR name IN (ENCRYPTION_ALGORITHM, SCHEMA_VERSION, SCHEMA_BUILD, RETENTION_WINDOW,
            MAX_PROJECT_VERSIONS, OPERATION_CLEANUP_ENABLED, VERSION_CLEANUP_ENABLED, SERVER_LOGGING_LEVEL,
            SERVER_CUSTOMIZED_LOGGING_LEVEL)) p
        EXEC sp_executesql N'SELECT ''Folder[@Name='' + QUOTENAME(f.name, '''''''') + '']'', p.name
            FROM [SSISDB].[catalog].[folders] f LEFT JOIN [SSISDB].[catalog].[projects] p ON p.folder_id = f.folder_id
            WHERE CAST(f.name AS sysname) = @name', N'@name nvarchar(4000)', N'{folder}'"""
    with server.connect() as connection:
        expected = f"Developer Edition (64-bit),Linux,1 | AES_256,1,1,1,1,True,True,1, | Folder[@Name='{folder}'],NULL"
        assert transcript(connection, script) == expected
