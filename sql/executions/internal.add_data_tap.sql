-- Adds a tap on the data flow with this path or this id.
CREATE OR ALTER PROCEDURE internal.add_data_tap
    @execution_id bigint,
    @package_path nvarchar(max),
    @task_guid uniqueidentifier,
    @path_id_string nvarchar(4000),
    @file_name nvarchar(4000),
    @max_rows int,
    @data_tap_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    IF @execution_id IS NULL OR @path_id_string IS NULL OR @file_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @package_path IS NULL AND @task_guid IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    -- Whoever may only execute must not choose where the agent writes.
    IF @file_name IN (N'', N'.', N'..') OR @file_name LIKE N'%[/\:]%'
    BEGIN
        EXEC internal.reject 27101, N'data_filename', N'It is the name of a file, without any folder.';
        RETURN 1;
    END;
    EXEC internal.find_unstarted_execution @execution_id, 27212;

    IF EXISTS (
        SELECT 1 FROM internal.execution_data_taps
        WHERE execution_id = @execution_id AND dataflow_path_id_string = @path_id_string
            AND (package_path = @package_path OR dataflow_task_guid = @task_guid)
    )
    BEGIN
        IF @task_guid IS NULL
            EXEC internal.fail 27213, @execution_id;
        EXEC internal.fail 27214, @task_guid, @execution_id;
    END;

    INSERT internal.execution_data_taps (
        execution_id, package_path, dataflow_path_id_string, dataflow_task_guid, max_rows, filename
    )
    VALUES (@execution_id, @package_path, @path_id_string, @task_guid, IIF(@max_rows >= 0, @max_rows, -1), @file_name);
    SET @data_tap_id = SCOPE_IDENTITY();
    RETURN 0;
END;
