-- Changes a worker's DisplayName, Description or Tags.
CREATE OR ALTER PROCEDURE catalog.set_worker_agent_property
    @WorkerAgentId uniqueidentifier,
    @PropertyName nvarchar(256),
    @PropertyValue nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    IF @WorkerAgentId IS NULL OR @PropertyName IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    SET @PropertyName = UPPER(@PropertyName COLLATE SQL_Latin1_General_CP1_CI_AS);
    IF @PropertyName NOT IN (N'DISPLAYNAME', N'DESCRIPTION', N'TAGS')
    BEGIN
        EXEC internal.reject 27101, N'PropertyName', N'Use DisplayName, Description or Tags.';
        RETURN 1;
    END;
    IF @PropertyName = N'DISPLAYNAME' AND DATALENGTH(@PropertyValue) > 512
    BEGIN
        EXEC internal.reject 27101, N'PropertyValue', N'A display name has at most 256 characters.';
        RETURN 1;
    END;
    EXEC internal.find_worker @WorkerAgentId;

    UPDATE internal.worker_agents
    SET display_name = IIF(@PropertyName = N'DISPLAYNAME', @PropertyValue, display_name),
        description = IIF(@PropertyName = N'DESCRIPTION', @PropertyValue, description),
        tags = IIF(@PropertyName = N'TAGS', @PropertyValue, tags)
    WHERE worker_agent_id = @WorkerAgentId;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_worker_agent_property TO ssis_admin;
