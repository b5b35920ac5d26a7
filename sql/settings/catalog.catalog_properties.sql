-- The catalog's settings.
CREATE OR ALTER VIEW catalog.catalog_properties
AS
SELECT property_name, ISNULL(CAST(property_value AS nvarchar(max)), N'') AS property_value FROM internal.settings;
GO
GRANT SELECT ON catalog.catalog_properties TO public;
