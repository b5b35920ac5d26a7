-- Stores messages with their events and context. The three arrays share n, which counts from 1.
CREATE OR ALTER PROCEDURE internal.write_events
    @operation_id bigint,
    @messages nvarchar(max),
    @events nvarchar(max),
    @context nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ids TABLE (n int PRIMARY KEY, id bigint NOT NULL);
    DECLARE @before bigint = ISNULL((
        SELECT TOP (1) operation_message_id FROM internal.operation_messages
        WHERE operation_id = @operation_id
        ORDER BY operation_message_id DESC
    ), 0);

    -- Identities follow the ORDER BY, and the claim's lock keeps other writers of this operation out.
    INSERT internal.operation_messages (operation_id, message_time, message_type, message_source_type, message)
    SELECT @operation_id, j.message_time, j.message_type, j.source_type, j.message
    FROM OPENJSON(@messages) WITH (
        n int, message_time datetimeoffset, message_type smallint, source_type smallint, message nvarchar(max)
    ) AS j
    ORDER BY j.n;

    INSERT @ids (n, id)
    SELECT ROW_NUMBER() OVER (ORDER BY operation_message_id), operation_message_id
    FROM internal.operation_messages
    WHERE operation_id = @operation_id AND operation_message_id > @before;

    INSERT internal.event_messages (
        event_message_id, operation_id, execution_path, package_name, event_name, message_source_name,
        message_source_id, subcomponent_name, package_path, threadID, message_code
    )
    SELECT
        (SELECT ids.id FROM @ids AS ids WHERE ids.n = j.n), @operation_id, j.execution_path, j.package_name,
        j.event_name, j.source_name, j.source_id, j.subcomponent, j.package_path, j.thread_id, j.code
    FROM OPENJSON(@events) WITH (
        n int, execution_path nvarchar(max), package_name nvarchar(260), event_name nvarchar(1024),
        source_name nvarchar(4000), source_id nvarchar(38), subcomponent nvarchar(4000), package_path nvarchar(max),
        thread_id int, code int
    ) AS j;

    IF @context IS NOT NULL
        INSERT internal.event_message_context (
            operation_id, event_message_id, context_depth, package_path, context_type, context_source_name,
            context_source_id, property_name, property_value
        )
        SELECT
            @operation_id, (SELECT ids.id FROM @ids AS ids WHERE ids.n = j.n), j.depth, j.package_path, j.context_type,
            j.source_name, j.source_id, j.name, CAST(j.value AS sql_variant)
        FROM OPENJSON(@context) WITH (
            n int, depth int, package_path nvarchar(max), context_type smallint, source_name nvarchar(4000),
            source_id nvarchar(38), name nvarchar(4000), value nvarchar(4000)
        ) AS j;
END;
