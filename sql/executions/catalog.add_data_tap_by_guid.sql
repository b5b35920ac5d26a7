-- Copies the rows on one path of the data flow with this id to a file.
CREATE OR ALTER PROCEDURE catalog.add_data_tap_by_guid
    @execution_id bigint,
    @dataflow_task_guid uniqueidentifier,
    @dataflow_path_id_string nvarchar(4000),
    @data_filename nvarchar(4000),
    @max_rows int = NULL,
    @data_tap_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @result int;
    EXEC @result = internal.add_data_tap
        @execution_id, NULL, @dataflow_task_guid, @dataflow_path_id_string, @data_filename, @max_rows, @data_tap_id OUTPUT;
    RETURN @result;
END;
GO
GRANT EXECUTE ON catalog.add_data_tap_by_guid TO public;
