-- Deletes one project version past MAX_PROJECT_VERSIONS, if that is enabled and nothing queued or running needs it.
-- Returns 1 if it found one.
CREATE OR ALTER PROCEDURE internal.delete_old_version
AS
BEGIN
    SET NOCOUNT ON;
    IF EXISTS (SELECT 1 FROM internal.settings WHERE property_name = N'VERSION_CLEANUP_ENABLED' AND property_value <> N'TRUE')
        RETURN 0;
    DECLARE @keep int, @version bigint, @dated datetimeoffset;
    SELECT @keep = CAST(property_value AS int) FROM internal.settings WHERE property_name = N'MAX_PROJECT_VERSIONS';

    SELECT TOP (1) @version = v.object_version_lsn, @dated = v.dated
    FROM (
        SELECT
            object_version_lsn, ISNULL(last_restored_time, created_time) AS dated,
            ROW_NUMBER() OVER (
                PARTITION BY object_id ORDER BY ISNULL(last_restored_time, created_time) DESC, object_version_lsn DESC
            ) AS age
        FROM internal.object_versions
    ) AS v
    WHERE v.age > @keep
        AND NOT EXISTS (SELECT 1 FROM internal.projects AS p WHERE p.object_version_lsn = v.object_version_lsn)
        AND NOT EXISTS (
            SELECT 1
            FROM (SELECT operation_id FROM internal.queue UNION ALL SELECT operation_id FROM internal.running) AS active
            LEFT JOIN internal.executions AS e ON e.execution_id = active.operation_id
            LEFT JOIN internal.validations AS d ON d.validation_id = active.operation_id
            WHERE ISNULL(e.project_lsn, d.project_lsn) = v.object_version_lsn
        )
    ORDER BY v.object_version_lsn;
    IF @version IS NULL
        RETURN 0;

    -- A restore may have made it current since.
    DELETE FROM internal.object_versions
    WHERE object_version_lsn = @version AND ISNULL(last_restored_time, created_time) = @dated;
    RETURN 1;
END;
