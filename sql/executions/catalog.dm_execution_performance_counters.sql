-- The data flow counters of one running execution, or with NULL of all.
CREATE OR ALTER FUNCTION catalog.dm_execution_performance_counters (@execution_id bigint = NULL)
RETURNS TABLE
AS
RETURN
    SELECT
        o.operation_id AS execution_id, CAST(names.name AS sysname) AS counter_name,
        ISNULL(c.counter_value, 0) AS counter_value
    FROM catalog.operations AS o
    CROSS JOIN (
        VALUES (N'BLOB bytes read'), (N'BLOB bytes written'), (N'BLOB files in use'), (N'Buffer memory'),
            (N'Buffers in use'), (N'Buffers spooled'), (N'Flat buffer memory'), (N'Flat buffers in use'),
            (N'Private buffer memory'), (N'Private buffers in use'), (N'Rows read'), (N'Rows written')
    ) AS names (name)
    LEFT JOIN internal.execution_counters AS c
        ON c.execution_id = o.operation_id AND c.counter_name = names.name COLLATE SQL_Latin1_General_CP1_CI_AS
    WHERE o.operation_id IN (SELECT operation_id FROM internal.running)
        AND o.operation_type = 200 AND o.status = 2 AND (@execution_id IS NULL OR o.operation_id = @execution_id);
GO
GRANT SELECT ON catalog.dm_execution_performance_counters TO public;
