-- Schemas and roles.
IF SCHEMA_ID(N'catalog') IS NULL
    EXEC (N'CREATE SCHEMA catalog AUTHORIZATION dbo;');
IF SCHEMA_ID(N'ssis_queue') IS NULL
    EXEC (N'CREATE SCHEMA ssis_queue AUTHORIZATION dbo;');
GO
CREATE ROLE ssis_admin AUTHORIZATION dbo;
CREATE ROLE ssis_logreader AUTHORIZATION dbo;
CREATE ROLE ssis_cluster_executor AUTHORIZATION dbo;
CREATE ROLE ssis_cluster_worker AUTHORIZATION dbo;
CREATE ROLE ssis_failover_monitoring_agent AUTHORIZATION dbo;
CREATE ROLE ssis_agent AUTHORIZATION dbo;
GO
-- Routines that open the key or look up principals run as this user. EXECUTE AS OWNER would fail after a restore
-- on a server that does not know the database's owner.
CREATE USER ssis_module WITHOUT LOGIN;
GO
GRANT VIEW DEFINITION TO ssis_module;
GO
-- A database-wide GRANT EXECUTE must not reach these. The catalog's own procedures do, by ownership chaining.
DENY EXECUTE ON SCHEMA::internal TO public;
GO
-- On Azure SQL and RDS whoever installs may be no more than a db_owner.
IF USER_NAME() <> N'dbo'
BEGIN
    DECLARE @add_installer nvarchar(400) = N'ALTER ROLE ssis_admin ADD MEMBER ' + QUOTENAME(USER_NAME());
    EXEC (@add_installer);
END;
