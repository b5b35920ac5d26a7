-- Finds a parameter of a project's current version, for a caller who may change it.
CREATE OR ALTER PROCEDURE internal.find_parameter
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @object_type smallint,
    @object_name nvarchar(260),
    @parameter_name nvarchar(128),
    @parameter_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @project_id bigint;
    EXEC internal.find_project @folder_name, @project_name, 2, @project_id OUTPUT;
    SELECT @parameter_id = parameter.parameter_id
    FROM internal.projects AS project
    JOIN internal.object_parameters AS parameter ON parameter.project_version_lsn = project.object_version_lsn
    WHERE project.project_id = @project_id
        AND parameter.object_type = @object_type
        AND (@object_type = 20 OR parameter.object_name = @object_name)
        AND parameter.parameter_name = @parameter_name COLLATE SQL_Latin1_General_CP1_CS_AS;
    IF @parameter_id IS NULL
        EXEC internal.fail 27106, @parameter_name;
END;
