-- The jobs that the caller may see.
CREATE OR ALTER VIEW ssis_jobs.sysjobs
AS
SELECT
    job_id, 0 AS originating_server_id, name, enabled, description, start_step_id, category_id,
    owner_sid, notify_level_eventlog, 0 AS notify_level_email, 0 AS notify_level_netsend,
    0 AS notify_level_page, 0 AS notify_email_operator_id, 0 AS notify_netsend_operator_id, 0 AS notify_page_operator_id,
    delete_level, date_created, date_modified, version_number
FROM internal.jobs
WHERE job_id IN (SELECT job_id FROM internal.caller_jobs);
GO
GRANT SELECT ON ssis_jobs.sysjobs TO public;
