-- Queues the validation of one package, or with NULL of all, with no (D), one (S) or every (A) reference.
-- What the catalog can see for itself, such as a missing variable, fails here; an agent validates the rest.
CREATE OR ALTER PROCEDURE internal.queue_validation
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @use32bitruntime bit,
    @environment_scope char(1),
    @reference_id bigint,
    @validation_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @folder_name IS NULL OR @project_name IS NULL OR @use32bitruntime IS NULL OR @environment_scope IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    SET @environment_scope = UPPER(@environment_scope);
    IF @environment_scope NOT IN ('D', 'S', 'A')
    BEGIN
        EXEC internal.reject 27101, N'environment_scope', N'Use D for no reference, S for one or A for all.';
        RETURN 1;
    END;
    IF IIF(@reference_id IS NULL, 0, 1) <> IIF(@environment_scope = 'S', 1, 0)
    BEGIN
        EXEC internal.reject 27101, N'reference_id', N'The scope S needs it, and the others forbid it.';
        RETURN 1;
    END;

    DECLARE @project_id bigint, @version bigint, @object_id bigint, @now datetimeoffset = SYSDATETIMEOFFSET();
    DECLARE @operation_type smallint = IIF(@package_name IS NULL, 300, 301);
    DECLARE @object_type smallint = IIF(@package_name IS NULL, 20, 30);
    DECLARE @object_name nvarchar(260) = ISNULL(@package_name, @project_name);
    SELECT @project_id = p.project_id, @version = p.object_version_lsn
    FROM catalog.folders AS f
    JOIN internal.projects AS p ON p.folder_id = f.folder_id
    WHERE f.name = @folder_name AND p.name = @project_name;
    IF internal.may(2, @project_id, 1) = 1
        SET @object_id = IIF(@package_name IS NULL, @project_id, (
            SELECT package_id FROM internal.packages WHERE project_version_lsn = @version AND name = @package_name
        ));
    IF @object_id IS NULL AND @package_name IS NULL
        EXEC internal.fail 27109, @project_name;
    IF @object_id IS NULL
        EXEC internal.fail 27146, @package_name;
    IF @reference_id IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM internal.environment_references WHERE reference_id = @reference_id AND project_id = @project_id
    )
        EXEC internal.fail 27208, @reference_id;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.begin_operation @operation_type, @object_type, @object_id, @object_name, 5, @validation_id OUTPUT;
    INSERT internal.validations (
        validation_id, environment_scope, validate_type, folder_name, project_name, project_lsn, use32bitruntime,
        reference_id
    )
    VALUES (@validation_id, @environment_scope, 'F', @folder_name, @project_name, @version, @use32bitruntime, @reference_id);

    INSERT internal.extended_operation_info (operation_id, object_name, object_type, reference_id, status, start_time)
    SELECT @validation_id, k.name, 30, r.reference_id, 5, @now
    FROM internal.packages AS k
    LEFT JOIN internal.environment_references AS r
        ON r.project_id = @project_id AND (@environment_scope = 'A' OR r.reference_id = @reference_id)
    WHERE k.project_version_lsn = @version AND (@package_name IS NULL OR k.name = @package_name)
    ORDER BY k.package_id, r.reference_id;

    INSERT internal.operation_messages (
        operation_id, message_time, message_type, message_source_type, message, extended_info_id
    )
    SELECT
        @validation_id, @now, 120, 10,
        CONCAT(i.object_name, N': There is no environment ''', r.environment_name, N''', or you may not read it.'),
        i.info_id
    FROM internal.extended_operation_info AS i
    JOIN internal.resolved_references AS r ON r.reference_id = i.reference_id
    WHERE i.operation_id = @validation_id AND (r.environment_id IS NULL OR internal.may(3, r.environment_id, 1) = 0);
    EXEC internal.fail_reported_targets @validation_id;

    INSERT internal.operation_messages (
        operation_id, message_time, message_type, message_source_type, message, extended_info_id
    )
    SELECT
        @validation_id, @now, 120, 10,
        CONCAT(i.object_name, N': The parameter ''', p.parameter_name, CASE
            WHEN p.is_unresolved = 1 THEN CONCAT(N''' is bound to the variable ''', p.variable_name, N''', which is missing.')
            WHEN p.error_number = 27148 THEN CONCAT(N''' and its variable ''', p.variable_name, N''' have different types.')
            WHEN p.error_number = 27221 THEN CONCAT(N''' cannot take the sensitive variable ''', p.variable_name, N'''.')
            ELSE N''' is required, and has no value.'
        END),
        i.info_id
    FROM internal.extended_operation_info AS i
    LEFT JOIN internal.resolved_references AS r ON r.reference_id = i.reference_id
    CROSS APPLY internal.resolved_parameters(@version, i.object_name, r.environment_id) AS p
    WHERE i.operation_id = @validation_id AND i.status = 5
        AND (p.is_unresolved = 1 OR p.error_number IS NOT NULL OR (p.required = 1 AND p.value_set = 0));
    EXEC internal.fail_reported_targets @validation_id;

    -- The values are copied now, while it is known that this caller may use these environments.
    INSERT internal.validation_values (
        operation_id, info_id, object_type, parameter_name, data_type, value, sensitive_value, sensitive
    )
    SELECT
        @validation_id, i.info_id, p.object_type, p.parameter_name, p.parameter_data_type, p.value, p.sensitive_value,
        p.sensitive
    FROM internal.extended_operation_info AS i
    LEFT JOIN internal.resolved_references AS r ON r.reference_id = i.reference_id
    CROSS APPLY internal.resolved_parameters(@version, i.object_name, r.environment_id) AS p
    WHERE i.operation_id = @validation_id AND i.status = 5 AND p.value_set = 1;

    EXEC internal.enqueue @validation_id;
    COMMIT TRANSACTION;
    RETURN 0;
END;
