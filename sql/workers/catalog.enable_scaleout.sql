-- Has no meaning here.
CREATE OR ALTER PROCEDURE catalog.enable_scaleout
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.refuse N'catalog.enable_scaleout is not supported: there is nothing to enable. Start more agents.';
END;
GO
GRANT EXECUTE ON catalog.enable_scaleout TO ssis_admin;
