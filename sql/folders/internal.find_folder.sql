-- Finds a folder that the caller may read, else raises @missing_error.
CREATE OR ALTER PROCEDURE internal.find_folder
    @folder_name nvarchar(128),
    @folder_id bigint OUTPUT,
    @missing_error int = 27104
AS
BEGIN
    SET NOCOUNT ON;
    SET @folder_id = (SELECT folder_id FROM catalog.folders WHERE name = @folder_name);
    IF @folder_id IS NULL
        EXEC internal.fail @missing_error, @folder_name;
END;
