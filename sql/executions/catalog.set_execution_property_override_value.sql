-- Overrides a property of the package for one execution, as dtexec's /Set does.
CREATE OR ALTER PROCEDURE catalog.set_execution_property_override_value
    @execution_id bigint,
    @property_path nvarchar(4000),
    @property_value nvarchar(max),
    @sensitive bit
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @execution_id IS NULL OR @property_path IS NULL OR @property_value IS NULL OR @sensitive IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @execution_id <= 0
    BEGIN
        EXEC internal.reject 27101, N'execution_id';
        RETURN 1;
    END;

    DECLARE @project_id bigint, @plain nvarchar(max), @sealed varbinary(max);
    EXEC internal.find_unstarted_execution @execution_id, 27225, @project_id OUTPUT;
    IF internal.may(2, @project_id, 2) = 0
        EXEC internal.refuse N'An override can change what a package does, so it takes the permission MODIFY on the project.';
    IF @sensitive = 1
        EXEC internal.encrypt @property_value, @sealed OUTPUT;
    ELSE
        SET @plain = @property_value;

    UPDATE internal.execution_property_override_values
    SET property_value = @plain, sensitive_property_value = @sealed, sensitive = @sensitive
    WHERE execution_id = @execution_id AND property_path = @property_path COLLATE SQL_Latin1_General_CP1_CS_AS;
    IF @@ROWCOUNT = 0
        INSERT internal.execution_property_override_values (
            execution_id, property_path, property_value, sensitive_property_value, sensitive
        )
        VALUES (@execution_id, @property_path, @plain, @sealed, @sensitive);
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_execution_property_override_value TO public;
