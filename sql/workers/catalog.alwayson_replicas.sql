-- Always empty: the catalog keeps no state about replicas.
CREATE OR ALTER VIEW catalog.alwayson_replicas
AS
SELECT property_name AS server_name, ISNULL(CAST(0 AS tinyint), 0) AS state FROM internal.settings WHERE 1 = 0;
GO
GRANT SELECT ON catalog.alwayson_replicas TO public;
