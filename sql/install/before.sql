-- Refuses a database that must not be touched, and makes the ledger of migrations.
IF OBJECT_ID(N'internal.catalog_properties', N'U') IS NOT NULL
    THROW 50000, N'This database holds Microsoft''s SSIS catalog, which ssisdb never touches. Name another database.', 1;

IF DB_NAME() IN (N'master', N'model', N'msdb', N'tempdb')
    THROW 50000, N'The catalog does not belong in a system database. Create a database for it, and install there.', 1;

IF EXISTS (SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND compatibility_level < 130)
    THROW 50000, N'The catalog needs compatibility level 130 (SQL Server 2016) or later. Raise it with ALTER DATABASE.', 1;

IF OBJECT_ID(N'internal.schema_migrations', N'U') IS NULL
BEGIN
    -- The catalog's rights rest on one owner for all of its schemas, and it replaces objects by name.
    IF EXISTS (
        SELECT 1
        FROM sys.schemas AS s
        WHERE s.name IN (N'catalog', N'internal', N'ssis_queue')
            AND (s.principal_id <> DATABASE_PRINCIPAL_ID(N'dbo')
                OR EXISTS (SELECT 1 FROM sys.objects AS o WHERE o.schema_id = s.schema_id))
    )
        THROW 50000, N'This database already uses a schema named catalog, internal or ssis_queue. Name another database.', 1;

    IF SCHEMA_ID(N'internal') IS NULL
        EXEC (N'CREATE SCHEMA internal AUTHORIZATION dbo;');

    CREATE TABLE internal.schema_migrations (
        name nvarchar(200) NOT NULL CONSTRAINT pk_schema_migrations PRIMARY KEY,
        applied_time datetimeoffset NOT NULL
    );
END;
