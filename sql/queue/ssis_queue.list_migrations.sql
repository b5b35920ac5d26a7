-- What an agent compares with its own release before it starts. This procedure never changes.
CREATE OR ALTER PROCEDURE ssis_queue.list_migrations
AS
BEGIN
    SET NOCOUNT ON;
    SELECT name FROM internal.schema_migrations;
END;
GO
GRANT EXECUTE ON ssis_queue.list_migrations TO ssis_agent;
