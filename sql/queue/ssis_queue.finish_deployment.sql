-- Stores what the agent read as the project's current version, all or nothing. A repeat does nothing.
CREATE OR ALTER PROCEDURE ssis_queue.finish_deployment
    @session_id uniqueidentifier,
    @operation_id bigint,
    @stream varbinary(max),  -- NULL: as it was sent
    @encrypted_stream varbinary(max),
    @stream_key nvarchar(max),
    @description nvarchar(1024),
    @packages nvarchar(max),
    @parameters nvarchar(max),
    @warnings nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @sealed_key varbinary(max), @sid varbinary(85), @caller sysname;
    DECLARE @folder_id bigint, @project_id bigint, @project_name sysname, @old_version bigint, @version bigint;
    IF @stream_key IS NOT NULL
        EXEC internal.encrypt @stream_key, @sealed_key OUTPUT;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE internal.claims
    SET last_batch = 1
    WHERE operation_id = @operation_id AND session_id = @session_id AND last_batch = 0 AND revoked = 0;
    IF @@ROWCOUNT = 0
    BEGIN
        COMMIT TRANSACTION;
        RETURN;
    END;

    SELECT
        @folder_id = d.folder_id, @project_id = d.project_id, @project_name = d.project_name,
        @stream = ISNULL(@stream, d.project_stream), @sid = o.caller_sid, @caller = o.caller_name,
        @old_version = p.object_version_lsn
    FROM internal.deployments AS d
    JOIN internal.operations AS o ON o.operation_id = d.operation_id
    LEFT JOIN internal.projects AS p ON p.project_id = d.project_id
    WHERE d.operation_id = @operation_id;
    IF @project_id IS NOT NULL AND @old_version IS NULL
    BEGIN
        EXEC internal.end_operation @operation_id, 4, N'The project was deleted during the deployment.';
        COMMIT TRANSACTION;
        RETURN;
    END;

    IF @project_id IS NULL
    BEGIN
        INSERT internal.projects (
            folder_id, name, project_format_version, deployed_by_sid, deployed_by_name, last_deployed_time,
            created_time, object_version_lsn, validation_status
        )
        VALUES (@folder_id, @project_name, 1, @sid, @caller, @now, @now, 0, 'N');
        SET @project_id = SCOPE_IDENTITY();
        INSERT internal.project_permissions (sid, object_id, permission_type, is_role, is_deny, grantor_sid)
        SELECT @sid, @project_id, given.permission_type, 0, 0, @sid FROM (VALUES (1), (2), (3), (4)) AS given (permission_type);
    END;

    INSERT internal.object_versions (object_id, object_type, description, created_by, created_time, object_data, object_status)
    VALUES (@project_id, 20, @description, @caller, @now, @stream, 'C');
    SET @version = SCOPE_IDENTITY();
    IF @sealed_key IS NOT NULL
        INSERT internal.sealed_versions (object_version_lsn, sealed_key, encrypted_data)
        VALUES (@version, @sealed_key, @encrypted_stream);

    INSERT internal.packages (
        project_version_lsn, name, package_guid, description, package_format_version, version_major, version_minor,
        version_build, version_comments, version_guid, project_id, entry_point, validation_status
    )
    SELECT
        @version, j.name, CAST(j.guid AS uniqueidentifier), j.description, j.format_version, j.major, j.minor, j.build,
        j.comments, CAST(j.version_guid AS uniqueidentifier), @project_id, j.entry_point, 'N'
    FROM OPENJSON(@packages) WITH (
        n int, name nvarchar(260), guid nvarchar(38), description nvarchar(1024), format_version int, major int,
        minor int, build int, comments nvarchar(1024), version_guid nvarchar(38), entry_point int
    ) AS j
    ORDER BY j.n;

    INSERT internal.object_parameters (
        project_id, project_version_lsn, object_type, object_name, parameter_name, parameter_data_type, required,
        sensitive, description, design_default_value, value_type, value_set, validation_status
    )
    SELECT
        @project_id, @version, j.object_type, j.object_name, j.name, j.data_type, j.required, j.sensitive,
        j.description, internal.value_from_text(j.value, j.data_type), 'V', 0, 'N'
    FROM OPENJSON(@parameters) WITH (
        n int, object_type smallint, object_name nvarchar(260), name nvarchar(128), data_type nvarchar(128),
        required int, sensitive int, description nvarchar(1024), value nvarchar(4000)
    ) AS j
    ORDER BY j.n;
    EXEC internal.carry_values_over @old_version, @version;

    UPDATE internal.projects
    SET object_version_lsn = @version, description = @description, last_deployed_time = @now,
        validation_status = 'N', last_validation_time = NULL
    WHERE project_id = @project_id;

    INSERT internal.operation_messages (operation_id, message_time, message_type, message_source_type, message)
    SELECT @operation_id, @now, 110, 20, j.message FROM OPENJSON(@warnings) WITH (n int, message nvarchar(max)) AS j
    ORDER BY j.n;
    EXEC internal.end_operation @operation_id, 7;
    UPDATE internal.operations SET object_id = @project_id WHERE operation_id = @operation_id;
    COMMIT TRANSACTION;
END;
GO
GRANT EXECUTE ON ssis_queue.finish_deployment TO ssis_agent;
