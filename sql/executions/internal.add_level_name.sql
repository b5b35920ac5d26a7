-- Adds CUSTOMIZED_LOGGING_LEVEL, which an execution has only while its LOGGING_LEVEL is 100.
CREATE OR ALTER PROCEDURE internal.add_level_name
    @execution_id bigint,
    @level_name nvarchar(256)
AS
BEGIN
    SET NOCOUNT ON;
    INSERT internal.execution_parameter_values (
        execution_id, object_type, parameter_data_type, parameter_name, parameter_value, base_data_type,
        sensitive, required, value_set, runtime_override
    )
    SELECT @execution_id, 50, N'String', N'CUSTOMIZED_LOGGING_LEVEL', CAST(@level_name AS sql_variant), N'nvarchar', 0, 0, 1, 0
    WHERE NOT EXISTS (
        SELECT 1 FROM internal.execution_parameter_values
        WHERE execution_id = @execution_id AND object_type = 50 AND parameter_name = N'CUSTOMIZED_LOGGING_LEVEL'
    );
END;
