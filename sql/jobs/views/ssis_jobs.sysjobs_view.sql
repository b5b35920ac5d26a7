-- sysjobs under the name that scripted jobs test for themselves in.
CREATE OR ALTER VIEW ssis_jobs.sysjobs_view
AS
SELECT
    job_id, CAST(SERVERPROPERTY('ServerName') AS nvarchar(128)) AS originating_server, name, enabled, description,
    start_step_id, category_id, owner_sid, notify_level_eventlog, notify_level_email, notify_level_netsend,
    notify_level_page, notify_email_operator_id, notify_netsend_operator_id, notify_page_operator_id, delete_level,
    date_created, date_modified, version_number, originating_server_id, 0 AS master_server
FROM ssis_jobs.sysjobs;
GO
GRANT SELECT ON ssis_jobs.sysjobs_view TO public;
