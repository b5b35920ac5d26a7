-- Queues the validation of every package of a project. Does not wait.
CREATE OR ALTER PROCEDURE catalog.validate_project
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @validate_type char(1) = 'F',
    @validation_id bigint OUTPUT,
    @use32bitruntime bit = 0,
    @environment_scope char(1) = 'D',
    @reference_id bigint = NULL
AS
BEGIN
    SET NOCOUNT ON;
    IF @validate_type IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF UPPER(@validate_type) <> 'F'
    BEGIN
        EXEC internal.reject 27101, N'validate_type', N'Use F.';
        RETURN 1;
    END;

    DECLARE @result int;
    EXEC @result = internal.queue_validation
        @folder_name, @project_name, NULL, @use32bitruntime, @environment_scope, @reference_id, @validation_id OUTPUT;
    RETURN @result;
END;
GO
GRANT EXECUTE ON catalog.validate_project TO public;
