-- A view, never a table: SQL Server's patch scripts take a database with such a table for Microsoft's catalog.
CREATE OR ALTER VIEW internal.catalog_properties
AS
SELECT property_name, property_value FROM internal.settings;
