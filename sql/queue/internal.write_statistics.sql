-- Stores the runs of executables. All executions of a project version share one row for each executable.
CREATE OR ALTER PROCEDURE internal.write_statistics
    @execution_id bigint,
    @statistics nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @version bigint = (SELECT project_lsn FROM internal.executions WHERE execution_id = @execution_id);
    IF @version IS NULL
        RETURN;

    IF EXISTS (SELECT 1 FROM internal.reported_runs(@version, @statistics) WHERE executable_id IS NULL)
    BEGIN
        -- The first runs of a version take turns here, so that an executable is added once.
        UPDATE internal.object_versions SET object_type = object_type WHERE object_version_lsn = @version;
        INSERT internal.executables (
            project_id, project_version_lsn, package_name, executable_name, executable_guid, package_path
        )
        SELECT o.object_id, @version, run.package_name, MAX(run.name), run.guid, run.package_path
        FROM internal.reported_runs(@version, @statistics) AS run
        CROSS JOIN internal.operations AS o
        WHERE run.executable_id IS NULL AND o.operation_id = @execution_id
        GROUP BY o.object_id, run.package_name, run.guid, run.package_path;
    END;

    DECLARE @stored bigint = (
        SELECT MAX(statistics_id) FROM internal.executable_statistics WHERE execution_id = @execution_id
    );
    INSERT internal.executable_statistics (
        execution_id, executable_id, execution_path, start_time, end_time, execution_duration, execution_result,
        execution_value
    )
    SELECT
        @execution_id, executable_id, execution_path, start_time, end_time, duration, result,
        IIF(value IS NULL, NULL, internal.value_from_text(value, value_type))
    FROM internal.reported_runs(@version, @statistics)
    ORDER BY n;

    INSERT internal.execution_executables (execution_id, executable_id)
    SELECT DISTINCT s.execution_id, s.executable_id
    FROM internal.executable_statistics AS s
    WHERE s.execution_id = @execution_id AND s.statistics_id > ISNULL(@stored, 0) AND NOT EXISTS (
        SELECT 1 FROM internal.execution_executables AS known
        WHERE known.execution_id = @execution_id AND known.executable_id = s.executable_id
    );
END;
