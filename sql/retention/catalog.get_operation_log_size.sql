-- The kilobytes that the texts of all messages take.
CREATE OR ALTER FUNCTION catalog.get_operation_log_size ()
RETURNS bigint
AS
BEGIN
    RETURN (SELECT (ISNULL(SUM(DATALENGTH(message)), 0) + 1023) / 1024 FROM catalog.operation_messages);
END;
GO
GRANT EXECUTE ON catalog.get_operation_log_size TO ssis_admin;
