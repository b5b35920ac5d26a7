-- Queues the validation of one package. Does not wait.
CREATE OR ALTER PROCEDURE catalog.validate_package
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @validation_id bigint OUTPUT,
    @use32bitruntime bit = 0,
    @environment_scope char(1) = 'D',
    @reference_id bigint = NULL
AS
BEGIN
    SET NOCOUNT ON;
    IF @package_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @result int;
    EXEC @result = internal.queue_validation
        @folder_name, @project_name, @package_name, @use32bitruntime, @environment_scope, @reference_id,
        @validation_id OUTPUT;
    RETURN @result;
END;
GO
GRANT EXECUTE ON catalog.validate_package TO public;
