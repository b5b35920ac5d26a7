-- Finds a project's reference to an environment by name: Name, or Folder/Name where that is ambiguous.
CREATE OR ALTER PROCEDURE internal.find_reference
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @environment_name nvarchar(257),
    @reference_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @project_id bigint, @environments int;
    EXEC internal.find_project @folder_name, @project_name, 1, @project_id OUTPUT;
    SELECT @reference_id = MIN(reference_id), @environments = COUNT(DISTINCT folder_name)
    FROM internal.resolved_references
    WHERE project_id = @project_id
        AND @environment_name IN (environment_name, folder_name + N'/' + environment_name);
    IF @environments = 0
        EXEC internal.refuse
            N'The project ''{1}'' has no reference to an environment ''{2}''. Add one with catalog.create_environment_reference.',
            @project_name, @environment_name;
    IF @environments > 1
        EXEC internal.refuse
            N'The project refers to environments named ''{1}'' in several folders. Write Folder/{1}.', @environment_name;
END;
