-- Stores which targets passed, stamps what was validated, and returns the status that the validation has earned.
-- The letters S and F of validation_status are unconfirmed.
CREATE OR ALTER PROCEDURE ssis_queue.record_validation
    @session_id uniqueidentifier,
    @operation_id bigint,
    @results nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXEC internal.require_agent;
    DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @version bigint, @whole_project bit, @status int = 4;
    SELECT @version = v.project_lsn, @whole_project = IIF(o.operation_type = 300, 1, 0)
    FROM internal.running AS r
    JOIN internal.validations AS v ON v.validation_id = r.operation_id
    JOIN internal.operations AS o ON o.operation_id = r.operation_id
    WHERE r.operation_id = @operation_id AND r.session_id = @session_id;

    IF @version IS NOT NULL
    BEGIN
        UPDATE i
        SET status = IIF(j.passed = 1, 7, 4), end_time = @now
        FROM internal.extended_operation_info AS i
        JOIN OPENJSON(@results) WITH (info_id bigint, passed int) AS j ON j.info_id = i.info_id
        WHERE i.operation_id = @operation_id AND i.end_time IS NULL;
        IF NOT EXISTS (SELECT 1 FROM internal.extended_operation_info WHERE operation_id = @operation_id AND status <> 7)
            SET @status = 7;

        UPDATE k
        SET validation_status = IIF(outcome.worst = 7, 'S', 'F'), last_validation_time = @now
        FROM internal.packages AS k
        JOIN (
            SELECT object_name, MIN(status) AS worst FROM internal.extended_operation_info
            WHERE operation_id = @operation_id
            GROUP BY object_name
        ) AS outcome ON outcome.object_name = k.name
        WHERE k.project_version_lsn = @version;

        UPDATE r
        SET validation_status = IIF(outcome.worst = 7, 'S', 'F'), last_validation_time = @now
        FROM internal.environment_references AS r
        JOIN (
            SELECT reference_id, MIN(status) AS worst FROM internal.extended_operation_info
            WHERE operation_id = @operation_id
            GROUP BY reference_id
        ) AS outcome ON outcome.reference_id = r.reference_id;

        UPDATE internal.projects
        SET validation_status = IIF(@status = 7, 'S', 'F'), last_validation_time = @now
        WHERE object_version_lsn = @version AND @whole_project = 1;
    END;
    SELECT @status AS status;
END;
GO
GRANT EXECUTE ON ssis_queue.record_validation TO ssis_agent;
