-- Lists the server and environment values that an execution of a package would get.
CREATE OR ALTER PROCEDURE catalog.get_parameter_values
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @reference_id bigint = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @folder_name IS NULL OR @project_name IS NULL OR @package_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @project_id bigint, @version bigint, @environment_id bigint;
    DECLARE @error int, @first nvarchar(600), @second nvarchar(600);
    EXEC internal.resolve_package @folder_name, @project_name, @package_name, @reference_id, 0,
        @project_id OUTPUT, @version OUTPUT, @environment_id OUTPUT, @error OUTPUT, @first OUTPUT, @second OUTPUT;
    IF @error IS NOT NULL
        EXEC internal.fail @error, @first, @second;

    SELECT
        parameter_id, object_type, parameter_data_type, parameter_name,
        IIF(sensitive = 1, NULL, value) AS parameter_value, sensitive, required, value_set
    FROM internal.resolved_parameters(@version, @package_name, @environment_id)
    ORDER BY parameter_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.get_parameter_values TO public;
