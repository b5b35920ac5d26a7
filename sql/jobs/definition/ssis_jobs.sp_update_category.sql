-- Renames a category.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_update_category
    @class varchar(8),
    @name sysname,
    @new_name sysname
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @category_id int;
    EXEC @failed = internal.find_job_category @class, @name, @category_id OUTPUT;
    IF @failed = 1
        RETURN 1;
    IF ISNULL(@new_name, N'') = N''
        OR EXISTS (SELECT 1 FROM internal.job_categories WHERE name = @new_name AND category_id <> @category_id)
    BEGIN
        RAISERROR (N'@new_name must be a name that no other category has.', 16, 1);
        RETURN 1;
    END;
    UPDATE internal.job_categories SET name = @new_name WHERE category_id = @category_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_update_category TO ssis_admin;
