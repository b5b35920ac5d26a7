-- Reads an agent's JSON array of runs, and finds each run's executable.
CREATE OR ALTER FUNCTION internal.reported_runs (@version bigint, @statistics nvarchar(max))
RETURNS TABLE
AS
RETURN
    SELECT
        j.n, j.package_name, j.name, j.guid, j.package_path, j.execution_path, j.start_time, j.end_time, j.duration,
        j.result, j.value, j.value_type,
        (
            SELECT MIN(x.executable_id)
            FROM internal.executables AS x
            WHERE x.project_version_lsn = @version
                AND x.executable_guid = j.guid COLLATE SQL_Latin1_General_CP1_CI_AS
                AND x.package_name = j.package_name COLLATE SQL_Latin1_General_CP1_CI_AS
                AND x.package_path = j.package_path COLLATE SQL_Latin1_General_CP1_CI_AS
        ) AS executable_id
    FROM OPENJSON(@statistics) WITH (
        n int, package_name nvarchar(260), name nvarchar(4000), guid nvarchar(38), package_path nvarchar(max),
        execution_path nvarchar(max), start_time datetimeoffset, end_time datetimeoffset, duration int,
        result smallint, value nvarchar(4000), value_type nvarchar(128)
    ) AS j;
