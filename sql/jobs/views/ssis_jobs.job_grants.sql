-- Who may start which job.
CREATE OR ALTER VIEW ssis_jobs.job_grants
AS
SELECT j.job_id, j.name AS job_name, USER_NAME(grantee.principal_id) AS principal_name
FROM internal.job_grants AS g
JOIN ssis_jobs.sysjobs AS j ON j.job_id = g.job_id
LEFT JOIN internal.principal_ids() AS grantee ON grantee.sid = g.sid;
GO
GRANT SELECT ON ssis_jobs.job_grants TO ssis_admin;
