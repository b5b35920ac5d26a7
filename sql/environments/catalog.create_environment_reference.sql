-- Lets a project run with an environment of its own folder (R) or of a named one (A).
CREATE OR ALTER PROCEDURE catalog.create_environment_reference
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @environment_name nvarchar(128),
    @reference_type char(1),
    @environment_folder_name nvarchar(128) = NULL,
    @reference_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @project_name IS NULL OR @environment_name IS NULL OR @reference_type IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    SET @reference_type = UPPER(@reference_type);
    IF @reference_type NOT IN ('R', 'A')
    BEGIN
        EXEC internal.reject 27101, N'reference_type', N'Use R for relative or A for absolute.';
        RETURN 1;
    END;
    IF @reference_type = 'A' AND @environment_folder_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @reference_type = 'R' AND @environment_folder_name IS NOT NULL
    BEGIN
        EXEC internal.reject 27101, N'environment_folder_name', N'A relative reference names no folder.';
        RETURN 1;
    END;

    DECLARE @project_id bigint;
    EXEC internal.find_project @folder_name, @project_name, 2, @project_id OUTPUT;
    EXEC internal.check_reference @project_id, NULL, @environment_folder_name, @environment_name;
    INSERT internal.environment_references (
        project_id, reference_type, environment_folder_name, environment_name, validation_status
    )
    VALUES (@project_id, @reference_type, @environment_folder_name, @environment_name, 'N');
    SET @reference_id = SCOPE_IDENTITY();
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.create_environment_reference TO public;
