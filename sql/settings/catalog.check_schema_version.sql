-- Reports the versions that SSMS asks for. There is no assembly that could be out of step.
CREATE OR ALTER PROCEDURE catalog.check_schema_version
    @use32bitruntime smallint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_admin;
    DECLARE @version int, @build nvarchar(1024);
    SELECT @version = CAST(property_value AS int) FROM internal.settings WHERE property_name = N'SCHEMA_VERSION';
    SELECT @build = property_value FROM internal.settings WHERE property_name = N'SCHEMA_BUILD';
    EXEC internal.log_operation 700, NULL, NULL, NULL, 7;
    SELECT
        CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(1024)) AS SERVER_BUILD, @version AS SCHEMA_VERSION,
        @build AS SCHEMA_BUILD, @build AS ASSEMBLY_BUILD, @build AS SHARED_COMPONENT_VERSION,
        CAST(0 AS smallint) AS COMPATIBILITY_STATUS;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.check_schema_version TO ssis_admin;
