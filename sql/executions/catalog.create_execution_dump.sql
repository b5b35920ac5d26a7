-- Has no meaning here.
CREATE OR ALTER PROCEDURE catalog.create_execution_dump
    @execution_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.refuse
        N'catalog.create_execution_dump is not supported: there is no SSIS process to dump. Use LOGGING_LEVEL 3.';
END;
GO
GRANT EXECUTE ON catalog.create_execution_dump TO ssis_admin;
