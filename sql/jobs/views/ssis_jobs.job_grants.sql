-- Who may start which job.
CREATE OR ALTER VIEW ssis_jobs.job_grants
AS
SELECT j.job_id, j.name AS job_name, USER_NAME(internal.principal_id(g.sid)) AS principal_name
FROM internal.job_grants AS g
JOIN ssis_jobs.sysjobs AS j ON j.job_id = g.job_id;
GO
GRANT SELECT ON ssis_jobs.job_grants TO ssis_admin;
