-- Has no meaning here.
CREATE OR ALTER PROCEDURE catalog.update_master_address
    @MasterAddress nvarchar(256)
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.refuse N'catalog.update_master_address is not supported: there is no master. Agents poll the database.';
END;
GO
GRANT EXECUTE ON catalog.update_master_address TO ssis_admin;
