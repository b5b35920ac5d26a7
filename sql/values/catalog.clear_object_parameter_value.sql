-- Returns a parameter to its design default.
CREATE OR ALTER PROCEDURE catalog.clear_object_parameter_value
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @object_type smallint,
    @object_name nvarchar(260) = NULL,
    @parameter_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @project_name IS NULL OR @object_type IS NULL OR @parameter_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @object_type NOT IN (20, 30)
    BEGIN
        EXEC internal.reject 27101, N'object_type', N'Use 20 for the project or 30 for a package.';
        RETURN 1;
    END;
    IF @object_type = 30 AND @object_name IS NULL
    BEGIN
        EXEC internal.reject 27100, N'object_name';
        RETURN 1;
    END;

    DECLARE @parameter_id bigint;
    EXEC internal.find_parameter
        @folder_name, @project_name, @object_type, @object_name, @parameter_name, @parameter_id OUTPUT;
    UPDATE internal.object_parameters
    SET default_value = NULL, sensitive_default_value = NULL, base_data_type = NULL,
        value_type = 'V', value_set = 0, referenced_variable_name = NULL
    WHERE parameter_id = @parameter_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.clear_object_parameter_value TO public;
