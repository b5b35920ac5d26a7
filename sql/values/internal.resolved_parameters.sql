-- The project's and one package's parameters, each with its server value or its variable's from that environment.
CREATE OR ALTER FUNCTION internal.resolved_parameters (@version bigint, @package_name nvarchar(260), @environment_id bigint)
RETURNS TABLE
AS
RETURN
    SELECT
        p.parameter_id, p.object_type, p.parameter_data_type, p.parameter_name, p.sensitive, p.required,
        p.design_default_value, p.referenced_variable_name AS variable_name,
        IIF(p.value_type = 'R', v.value, p.default_value) AS value,
        IIF(p.value_type = 'R', v.sensitive_value, p.sensitive_default_value) AS sensitive_value,
        IIF(p.value_type = 'R', v.base_data_type, p.base_data_type) AS base_data_type,
        CAST(IIF(p.value_type = 'R' AND v.variable_id IS NULL, 0, p.value_set) AS bit) AS value_set,
        IIF(p.value_type = 'R' AND v.variable_id IS NULL, 1, 0) AS is_unresolved,
        IIF(p.sensitive = 1 AND v.sensitive = 0, 1, 0) AS needs_sealing,
        CASE
            WHEN v.type <> p.parameter_data_type THEN 27148
            WHEN v.sensitive = 1 AND p.sensitive = 0 THEN 27221
        END AS error_number
    FROM internal.object_parameters AS p
    LEFT JOIN internal.environment_variables AS v
        ON v.environment_id = @environment_id AND v.name = p.referenced_variable_name
    WHERE p.project_version_lsn = @version AND (p.object_type = 20 OR p.object_name = @package_name);
