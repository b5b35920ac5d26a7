-- The categories of jobs.
CREATE OR ALTER VIEW ssis_jobs.syscategories
AS
SELECT category_id, 1 AS category_class, CAST(1 AS tinyint) AS category_type, name
FROM internal.job_categories;
GO
GRANT SELECT ON ssis_jobs.syscategories TO public;
