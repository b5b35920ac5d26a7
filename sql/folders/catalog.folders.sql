-- The folders.
CREATE OR ALTER VIEW catalog.folders
AS
SELECT f.folder_id, f.name, f.description, f.created_by_sid, f.created_by_name, f.created_time
FROM internal.folders AS f
WHERE EXISTS (SELECT 1 FROM internal.caller AS caller WHERE caller.is_admin = 1)
    OR EXISTS (
        SELECT 1 FROM internal.caller_folder_permissions AS mine
        WHERE mine.object_id = f.folder_id AND mine.permission_type = 1
    );
GO
GRANT SELECT ON catalog.folders TO public;
