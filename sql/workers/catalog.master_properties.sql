-- Always empty: the database is the only coordinator.
CREATE OR ALTER VIEW catalog.master_properties
AS
SELECT property_name, property_value FROM catalog.catalog_properties WHERE 1 = 0;
GO
GRANT SELECT ON catalog.master_properties TO public;
