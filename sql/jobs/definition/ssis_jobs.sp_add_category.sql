-- Adds a category of jobs.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_add_category
    @class varchar(8) = 'JOB',
    @type varchar(12) = 'LOCAL',
    @name sysname
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @problem nvarchar(1000);
    EXEC @failed = internal.require_job_admin;
    IF @failed = 1
        RETURN 1;
    SET @problem = CASE
        WHEN UPPER(@class) <> 'JOB' OR UPPER(@type) <> 'LOCAL'
            THEN N'Only categories of the class JOB and the type LOCAL are supported.'
        WHEN ISNULL(@name, N'') = N'' THEN N'A category needs a name.'
        WHEN EXISTS (SELECT 1 FROM internal.job_categories WHERE name = @name)
            THEN CONCAT(N'Error 14261: The category ''', @name, N''' already exists.')
    END;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;
    INSERT internal.job_categories (category_id, name)
    SELECT ISNULL(MAX(category_id), 99) + 1, @name
    FROM internal.job_categories WITH (UPDLOCK, HOLDLOCK)
    WHERE category_id >= 100;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_add_category TO ssis_admin;
