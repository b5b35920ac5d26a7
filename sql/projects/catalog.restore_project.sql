-- Makes an earlier version current again, with the server values of today.
CREATE OR ALTER PROCEDURE catalog.restore_project
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @object_version_lsn bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @folder_name IS NULL OR @project_name IS NULL OR @object_version_lsn IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;

    DECLARE @project_id bigint, @current bigint, @error int;
    EXEC internal.find_project @folder_name, @project_name, 2, @project_id OUTPUT;
    SELECT @current = object_version_lsn FROM internal.projects WHERE project_id = @project_id;
    IF NOT EXISTS (
        SELECT 1 FROM internal.object_versions WHERE object_version_lsn = @object_version_lsn AND object_id = @project_id
    )
        SET @error = 27179;
    ELSE IF @current = @object_version_lsn
        SET @error = 27155;
    IF @error IS NOT NULL
    BEGIN
        EXEC internal.log_operation 106, 20, @project_id, @project_name, 4;
        EXEC internal.fail @error;
    END;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    -- The stamp comes first: it keeps the clean-up of old versions away from this one.
    UPDATE internal.object_versions
    SET restored_by = ISNULL(SUSER_SNAME(), USER_NAME()), last_restored_time = SYSDATETIMEOFFSET()
    WHERE object_version_lsn = @object_version_lsn;
    EXEC internal.carry_values_over @current, @object_version_lsn;
    UPDATE p
    SET object_version_lsn = v.object_version_lsn, description = v.description,
        validation_status = 'N', last_validation_time = NULL
    FROM internal.projects AS p
    JOIN internal.object_versions AS v ON v.object_id = p.project_id
    WHERE p.project_id = @project_id AND v.object_version_lsn = @object_version_lsn;
    SET @error = IIF(@@ROWCOUNT = 0, 27179, NULL);
    IF @error IS NULL
        EXEC internal.log_operation 106, 20, @project_id, @project_name, 7;
    COMMIT TRANSACTION;
    SET XACT_ABORT OFF;
    IF @error IS NOT NULL
        EXEC internal.fail @error;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.restore_project TO public;
