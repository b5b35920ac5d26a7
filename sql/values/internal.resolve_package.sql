-- Finds a package and the environment of a reference. What stands in the way is returned, not raised.
CREATE OR ALTER PROCEDURE internal.resolve_package
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @reference_id bigint,
    @to_execute bit,
    @project_id bigint OUTPUT,
    @version bigint OUTPUT,
    @environment_id bigint OUTPUT,
    @error int OUTPUT,
    @first nvarchar(600) OUTPUT,
    @second nvarchar(600) OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @folder_id bigint, @environment_name nvarchar(128), @is_admin bit = (SELECT is_admin FROM internal.caller);
    SELECT @folder_id = f.folder_id, @project_id = p.project_id, @version = p.object_version_lsn
    FROM internal.folders AS f
    JOIN internal.projects AS p ON p.folder_id = f.folder_id
    JOIN internal.packages AS k ON k.project_version_lsn = p.object_version_lsn
    WHERE f.name = @folder_name AND p.name = @project_name AND k.name = @package_name;

    IF @is_admin = 0 AND @project_id IS NOT NULL
    BEGIN
        IF internal.may(1, @folder_id, 1) = 0 OR internal.may(2, @project_id, 1) = 0
            SET @project_id = NULL;
        ELSE IF @to_execute = 1 AND internal.may(2, @project_id, 3) = 0
        BEGIN
            SELECT @error = 27178, @first = @project_name;
            RETURN;
        END;
    END;
    IF @project_id IS NULL
    BEGIN
        SELECT @error = 27146, @first = CONCAT(@folder_name, N'\', @project_name, N'\', @package_name);
        RETURN;
    END;
    IF @reference_id IS NULL
        RETURN;

    SELECT @environment_id = environment_id, @environment_name = environment_name
    FROM internal.resolved_references
    WHERE reference_id = @reference_id AND project_id = @project_id;
    IF @environment_name IS NULL
        SELECT @error = 27208, @first = CAST(@reference_id AS nvarchar(20));
    ELSE IF @environment_id IS NULL OR internal.may(3, @environment_id, 1) = 0
        SELECT @error = 27182, @first = @environment_name;
    ELSE
        SELECT TOP (1) @error = error_number, @first = parameter_name, @second = variable_name
        FROM internal.resolved_parameters(@version, @package_name, @environment_id)
        WHERE error_number IS NOT NULL
        ORDER BY error_number, parameter_id;
END;
