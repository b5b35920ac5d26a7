-- Finds a customized logging level for an administrator.
CREATE OR ALTER PROCEDURE internal.find_logging_level
    @level_name nvarchar(128),
    @level_id bigint OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_admin;
    SET @level_id = (SELECT level_id FROM internal.customized_logging_levels WHERE name = @level_name);
    IF @level_id IS NULL
        EXEC internal.fail 27237, @level_name;
END;
