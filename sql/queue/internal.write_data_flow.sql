-- Stores the phases of components, a row for the start and one for the end, and the rows sent along paths.
CREATE OR ALTER PROCEDURE internal.write_data_flow
    @execution_id bigint,
    @phases nvarchar(max),
    @rows_sent nvarchar(max),
    @path_totals nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM internal.executions WHERE execution_id = @execution_id)
        RETURN;

    IF @phases IS NOT NULL
        INSERT internal.execution_component_phases (
            execution_id, package_name, task_name, subcomponent_name, phase, is_start, phase_time, execution_path,
            sequence_id
        )
        SELECT
            @execution_id, j.package_name, j.task_name, j.component, j.phase, edge.is_start,
            IIF(edge.is_start = 1, j.start_time, j.end_time), j.execution_path, j.n
        FROM OPENJSON(@phases) WITH (
            n int, package_name nvarchar(260), task_name nvarchar(4000), component nvarchar(4000), phase nvarchar(128),
            start_time datetimeoffset, end_time datetimeoffset, execution_path nvarchar(max)
        ) AS j
        CROSS JOIN (VALUES (1), (0)) AS edge (is_start)
        ORDER BY j.n, edge.is_start DESC;

    IF @rows_sent IS NOT NULL
        INSERT internal.execution_data_statistics (
            execution_id, package_name, task_name, dataflow_path_id_string, dataflow_path_name, source_component_name,
            destination_component_name, rows_sent, created_time, execution_path
        )
        SELECT
            @execution_id, j.package_name, j.task_name, j.path_id, j.path_name, j.source_name, j.destination_name,
            j.rows_sent, j.created_time, j.execution_path
        FROM OPENJSON(@rows_sent) WITH (
            n int, package_name nvarchar(260), task_name nvarchar(4000), path_id nvarchar(4000),
            path_name nvarchar(4000), source_name nvarchar(4000), destination_name nvarchar(4000), rows_sent bigint,
            created_time datetimeoffset, execution_path nvarchar(max)
        ) AS j
        ORDER BY j.n;

    IF @path_totals IS NOT NULL
        INSERT internal.path_totals (
            execution_id, package_name, task_name, dataflow_path_id_string, dataflow_path_name, source_component_name,
            destination_component_name, rows_sent, execution_path
        )
        SELECT
            @execution_id, j.package_name, j.task_name, j.path_id, j.path_name, j.source_name, j.destination_name,
            j.rows_sent, j.execution_path
        FROM OPENJSON(@path_totals) WITH (
            package_name nvarchar(260), task_name nvarchar(4000), path_id nvarchar(4000), path_name nvarchar(4000),
            source_name nvarchar(4000), destination_name nvarchar(4000), rows_sent bigint, execution_path nvarchar(max)
        ) AS j;
END;
