-- Copies the rows on one path of a data flow to a file.
CREATE OR ALTER PROCEDURE catalog.add_data_tap
    @execution_id bigint,
    @task_package_path nvarchar(max),
    @dataflow_path_id_string nvarchar(4000),
    @data_filename nvarchar(4000),
    @max_rows int = NULL,
    @data_tap_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @result int;
    EXEC @result = internal.add_data_tap
        @execution_id, @task_package_path, NULL, @dataflow_path_id_string, @data_filename, @max_rows, @data_tap_id OUTPUT;
    RETURN @result;
END;
GO
GRANT EXECUTE ON catalog.add_data_tap TO public, ssis_admin;
