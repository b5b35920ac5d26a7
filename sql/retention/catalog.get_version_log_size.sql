-- The kilobytes that all project versions take.
CREATE OR ALTER FUNCTION catalog.get_version_log_size ()
RETURNS bigint
AS
BEGIN
    RETURN (SELECT (ISNULL(SUM(DATALENGTH(object_data)), 0) + 1023) / 1024 FROM internal.object_versions);
END;
GO
GRANT EXECUTE ON catalog.get_version_log_size TO ssis_admin;
