-- Run this in the catalog's database, after deploying the project to the folder EDW.
-- It gives the project an environment, and prints the id of the reference that create_execution takes.
IF NOT EXISTS (
    SELECT * FROM catalog.environments AS e JOIN catalog.folders AS f ON f.folder_id = e.folder_id
    WHERE f.name = N'EDW' AND e.name = N'Production'
)
BEGIN
    DECLARE @reference_id bigint, @season int = 2024, @altitude int = 4000;
    EXEC catalog.create_environment @folder_name = N'EDW', @environment_name = N'Production';
    EXEC catalog.create_environment_variable @folder_name = N'EDW', @environment_name = N'Production',
        @variable_name = N'Season', @data_type = N'Int32', @sensitive = 0, @value = @season,
        @description = N'The season whose salaries are paid';
    EXEC catalog.create_environment_variable @folder_name = N'EDW', @environment_name = N'Production',
        @variable_name = N'MinimumAltitude', @data_type = N'Int32', @sensitive = 0, @value = @altitude,
        @description = N'The altitude from which a camp counts as high, in metres';
    EXEC catalog.create_environment_reference @folder_name = N'EDW', @project_name = N'ExpeditionDenali',
        @environment_name = N'Production', @reference_type = 'R', @reference_id = @reference_id OUTPUT;
    EXEC catalog.set_object_parameter_value @object_type = 20, @folder_name = N'EDW',
        @project_name = N'ExpeditionDenali', @parameter_name = N'Season',
        @parameter_value = N'Season', @value_type = 'R';
    EXEC catalog.set_object_parameter_value @object_type = 20, @folder_name = N'EDW',
        @project_name = N'ExpeditionDenali', @parameter_name = N'MinimumAltitude',
        @parameter_value = N'MinimumAltitude', @value_type = 'R';
END;

SELECT r.reference_id
FROM catalog.environment_references AS r
JOIN catalog.projects AS p ON p.project_id = r.project_id
JOIN catalog.folders AS f ON f.folder_id = p.folder_id
WHERE f.name = N'EDW' AND p.name = N'ExpeditionDenali' AND r.environment_name = N'Production';
GO
