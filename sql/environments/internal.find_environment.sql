-- Finds an environment that the caller may read and has one more permission on.
CREATE OR ALTER PROCEDURE internal.find_environment
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @permission_type smallint,
    @environment_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @folder_id bigint;
    EXEC internal.find_folder @folder_name, @folder_id OUTPUT;
    SET @environment_id = (
        SELECT environment_id FROM catalog.environments WHERE folder_id = @folder_id AND name = @environment_name
    );
    IF @environment_id IS NULL OR internal.may(3, @environment_id, @permission_type) = 0
        EXEC internal.fail 27182, @environment_name;
END;
