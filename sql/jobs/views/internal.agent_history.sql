-- The history in msdb's codes, which have none for an occurrence that did not run: it counts as canceled.
CREATE OR ALTER VIEW internal.agent_history
AS
SELECT
    instance_id, job_id, step_id, step_name, sql_message_id, sql_severity, CAST(message AS nvarchar(4000)) AS message,
    IIF(outcome > 3, 3, outcome) AS run_status,
    DATEPART(year, start_time) * 10000 + DATEPART(month, start_time) * 100 + DATEPART(day, start_time) AS run_date,
    DATEPART(hour, start_time) * 10000 + DATEPART(minute, start_time) * 100 + DATEPART(second, start_time) AS run_time,
    seconds / 3600 * 10000 + seconds / 60 % 60 * 100 + seconds % 60 AS run_duration, retries AS retries_attempted
FROM internal.job_history;
