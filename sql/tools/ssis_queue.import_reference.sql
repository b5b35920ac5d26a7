-- Creates an environment reference under the id that it has in another catalog, since callers hard-code that id.
-- As there, its environment need not exist. IDENTITY_INSERT takes ALTER on the table, which db_owner has.
CREATE OR ALTER PROCEDURE ssis_queue.import_reference
    @reference_id bigint,
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @reference_type char(1),
    @environment_folder_name nvarchar(128),
    @environment_name nvarchar(128)
AS
BEGIN
    SET NOCOUNT ON;
    EXEC internal.require_admin;
    DECLARE @project_id bigint;
    EXEC internal.find_project @folder_name, @project_name, 2, @project_id OUTPUT;

    SET IDENTITY_INSERT internal.environment_references ON;
    INSERT internal.environment_references (
        reference_id, project_id, reference_type, environment_folder_name, environment_name, validation_status
    )
    VALUES (@reference_id, @project_id, @reference_type, @environment_folder_name, @environment_name, 'N');
    SET IDENTITY_INSERT internal.environment_references OFF;
END;
GO
GRANT EXECUTE ON ssis_queue.import_reference TO ssis_admin;
