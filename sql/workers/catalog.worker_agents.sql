-- Every agent that has registered.
CREATE OR ALTER VIEW catalog.worker_agents
AS
SELECT
    w.worker_agent_id AS WorkerAgentId, w.is_enabled AS IsEnabled, w.display_name AS DisplayName,
    w.description AS Description, w.machine_name AS MachineName, w.tags AS Tags, w.user_account AS UserAccount,
    ISNULL((
        SELECT SWITCHOFFSET(CAST(MAX(s.last_seen) AS datetimeoffset), DATEPART(tzoffset, SYSDATETIMEOFFSET()))
        FROM internal.agent_sessions AS s
        WHERE s.worker_agent_id = w.worker_agent_id
    ), w.registered_time) AS LastOnlineTime
FROM internal.worker_agents AS w
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR IS_MEMBER(N'ssis_cluster_executor') = 1;
GO
GRANT SELECT ON catalog.worker_agents TO public;
