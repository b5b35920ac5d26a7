-- Deletes a category. Its jobs become uncategorized.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_delete_category
    @class varchar(8),
    @name sysname
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @category_id int;
    EXEC @failed = internal.find_job_category @class, @name, @category_id OUTPUT;
    IF @failed = 1
        RETURN 1;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.jobs SET category_id = 0 WHERE category_id = @category_id;
    DELETE FROM internal.job_categories WHERE category_id = @category_id;
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_delete_category TO ssis_admin;
