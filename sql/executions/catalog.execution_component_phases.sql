-- How long each component of a data flow spent in each phase.
CREATE OR ALTER VIEW catalog.execution_component_phases
AS
SELECT
    s.phase_stats_id, s.execution_id, s.package_name, s.task_name, s.subcomponent_name, s.phase,
    s.phase_time AS start_time, e.phase_time AS end_time, s.execution_path
FROM internal.execution_component_phases AS s
LEFT JOIN internal.execution_component_phases AS e
    ON e.execution_id = s.execution_id AND e.sequence_id = s.sequence_id AND e.is_start = 0
WHERE s.is_start = 1 AND (
    EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.reads_logs = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_operation_permissions AS mine
        WHERE mine.object_id = s.execution_id AND mine.permission_type = 1
    )
);
GO
GRANT SELECT ON catalog.execution_component_phases TO public;
