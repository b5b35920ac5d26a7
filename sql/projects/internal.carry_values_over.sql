-- Copies server values and bindings to each parameter of another version that is the same in name, type and flags.
CREATE OR ALTER PROCEDURE internal.carry_values_over
    @from_version bigint,
    @to_version bigint
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE later
    SET default_value = earlier.default_value, sensitive_default_value = earlier.sensitive_default_value,
        base_data_type = earlier.base_data_type, value_type = earlier.value_type, value_set = earlier.value_set,
        referenced_variable_name = earlier.referenced_variable_name
    FROM internal.object_parameters AS later
    JOIN internal.object_parameters AS earlier
        ON earlier.object_type = later.object_type
        AND earlier.object_name = later.object_name
        AND earlier.parameter_name = later.parameter_name COLLATE SQL_Latin1_General_CP1_CS_AS
        AND earlier.parameter_data_type = later.parameter_data_type
        AND earlier.sensitive = later.sensitive
        AND earlier.required = later.required
    WHERE later.project_version_lsn = @to_version AND earlier.project_version_lsn = @from_version;
END;
