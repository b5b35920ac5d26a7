-- Removes a tap from an execution that has not been started.
CREATE OR ALTER PROCEDURE catalog.remove_data_tap
    @data_tap_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    IF @data_tap_id IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    DECLARE @execution_id bigint = (
        SELECT execution_id FROM internal.execution_data_taps WHERE data_tap_id = @data_tap_id
    );
    IF @execution_id IS NULL OR internal.may(4, @execution_id, 2) = 0
        EXEC internal.fail 27215, @data_tap_id;
    EXEC internal.find_unstarted_execution @execution_id, 27212;
    DELETE FROM internal.execution_data_taps WHERE data_tap_id = @data_tap_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.remove_data_tap TO public, ssis_admin;
