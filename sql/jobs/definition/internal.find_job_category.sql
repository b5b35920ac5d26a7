-- Finds a category that an administrator added, and so may change. Returns 1 after raising an error.
CREATE OR ALTER PROCEDURE internal.find_job_category
    @class varchar(8),
    @name sysname,
    @category_id int OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @failed int;
    EXEC @failed = internal.require_job_admin;
    IF @failed = 1
        RETURN 1;
    SET @category_id = (
        SELECT category_id FROM internal.job_categories WHERE name = @name AND category_id >= 100 AND UPPER(@class) = 'JOB'
    );
    IF @category_id IS NOT NULL
        RETURN 0;
    RAISERROR (N'Error 14262: No job category ''%s'' has been added.', 16, 1, @name);
    RETURN 1;
END;
