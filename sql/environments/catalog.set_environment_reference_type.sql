-- Makes a reference relative (R) or absolute (A).
CREATE OR ALTER PROCEDURE catalog.set_environment_reference_type
    @reference_id bigint,
    @reference_type char(1),
    @environment_folder_name nvarchar(128) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    IF @reference_id IS NULL OR @reference_type IS NULL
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
    IF IIF(@environment_folder_name IS NULL, 'R', 'A') <> @reference_type
    BEGIN
        EXEC internal.reject 27101, N'environment_folder_name', N'An absolute reference names a folder, and a relative one none.';
        RETURN 1;
    END;

    DECLARE @project_id bigint, @environment_name nvarchar(128);
    SELECT @project_id = project_id, @environment_name = environment_name
    FROM catalog.environment_references
    WHERE reference_id = @reference_id;
    IF @project_id IS NULL
        EXEC internal.fail 27111, @reference_id;
    IF internal.may(2, @project_id, 2) = 0
        EXEC internal.fail 27194;
    EXEC internal.check_reference @project_id, @reference_id, @environment_folder_name, @environment_name;

    UPDATE internal.environment_references
    SET reference_type = @reference_type, environment_folder_name = @environment_folder_name
    WHERE reference_id = @reference_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_environment_reference_type TO public;
