-- An owner's name and sid: by default the caller's. A login that only the job's old server had has no sid.
CREATE OR ALTER PROCEDURE internal.find_job_owner
    @name sysname OUTPUT,
    @sid varbinary(85) OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET @name = COALESCE(@name, SUSER_SNAME(), USER_NAME());
    SET @sid = IIF(@name = SUSER_SNAME(), SUSER_SID(), NULL);
    -- Azure SQL Database does not compile SUSER_SID with an argument.
    IF @sid IS NULL AND CAST(SERVERPROPERTY('EngineEdition') AS int) <> 5
        EXEC sys.sp_executesql N'SET @sid = SUSER_SID(@name);',
            N'@name nvarchar(128), @sid varbinary(85) OUTPUT', @name, @sid OUTPUT;
END;
