-- Lists the categories of jobs.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_help_category
    @class varchar(8) = 'JOB',
    @type varchar(12) = NULL,
    @name sysname = NULL,
    @suffix bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SELECT category_id, category_type, name
    FROM ssis_jobs.syscategories
    WHERE UPPER(@class) = 'JOB' AND UPPER(ISNULL(@type, 'LOCAL')) = 'LOCAL' AND (@name IS NULL OR name = @name)
    ORDER BY name;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_help_category TO public;
