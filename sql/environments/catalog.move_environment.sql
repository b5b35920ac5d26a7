-- Moves an environment. References keep looking in the old folder.
CREATE OR ALTER PROCEDURE catalog.move_environment
    @source_folder nvarchar(128),
    @environment_name nvarchar(128),
    @destination_folder nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    IF @source_folder IS NULL OR @environment_name IS NULL OR @destination_folder IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @environment_id bigint, @folder_id bigint;
    EXEC internal.find_environment @source_folder, @environment_name, 2, @environment_id OUTPUT;
    EXEC internal.find_folder @destination_folder, @folder_id OUTPUT, 27115;
    IF internal.may(1, @folder_id, 100) = 0
        EXEC internal.fail 27209, @destination_folder;
    IF EXISTS (SELECT 1 FROM internal.environments WHERE folder_id = @folder_id AND environment_name = @environment_name)
        EXEC internal.fail 27157, @environment_name;
    UPDATE internal.environments SET folder_id = @folder_id WHERE environment_id = @environment_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.move_environment TO public;
