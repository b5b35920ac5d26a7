-- Has no meaning here.
CREATE OR ALTER PROCEDURE catalog.update_logdb_info
    @server_name nvarchar(max),
    @connection_string nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.refuse N'catalog.update_logdb_info is not supported: agents log over their own catalog connection.';
END;
GO
GRANT EXECUTE ON catalog.update_logdb_info TO ssis_admin;
