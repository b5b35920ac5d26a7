-- What each live agent last reported.
CREATE OR ALTER VIEW catalog.worker_agent_perfcounter
AS
SELECT
    s.worker_agent_id AS WorkerAgentId, CAST(counter.name AS nvarchar(max)) AS PerfCounterName,
    CAST(CASE counter.name
        WHEN N'Workers' THEN s.workers
        WHEN N'Running operations' THEN (SELECT COUNT(*) FROM internal.running AS r WHERE r.session_id = s.session_id)
        ELSE s.available_memory_kb
    END AS float) AS PerfCounterValue,
    CAST(s.last_seen AS datetimeoffset) AS TimeStamp
FROM internal.agent_sessions AS s
CROSS JOIN (VALUES (N'Workers'), (N'Running operations'), (N'Available memory (KB)')) AS counter (name)
WHERE s.expired = 0
    AND (EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1) OR IS_MEMBER(N'ssis_cluster_executor') = 1);
GO
GRANT SELECT ON catalog.worker_agent_perfcounter TO public;
