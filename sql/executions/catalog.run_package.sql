-- Creates, sets up and starts an execution in one call. It waits, and raises the package's first errors if it fails.
CREATE OR ALTER PROCEDURE catalog.run_package
    @folder_name nvarchar(128),
    @project_name nvarchar(128),
    @package_name nvarchar(260),
    @environment_name nvarchar(257) = NULL,
    @parameters nvarchar(max) = NULL,
    @timeout_seconds int = NULL,
    @overrides nvarchar(max) = NULL,
    @reference_id bigint = NULL,
    @wait bit = 1,
    @execution_id bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @synchronized bit, @status int, @what nvarchar(1000), @errors nvarchar(1500);
    SET @execution_id = NULL;
    IF @folder_name IS NULL OR @project_name IS NULL OR @package_name IS NULL OR @wait IS NULL
        EXEC internal.fail 27138;
    IF @timeout_seconds <= 0 OR (@timeout_seconds IS NOT NULL AND @wait = 0)
        EXEC internal.fail 27101, N'timeout_seconds', N'It is more than 0, and needs @wait = 1.';
    IF @environment_name IS NOT NULL AND @reference_id IS NOT NULL
        EXEC internal.fail 27101, N'reference_id', N'Give either it or @environment_name.';
    IF ISJSON(@parameters) = 0 OR CHARINDEX(N'{', @parameters + N'{') > CHARINDEX(N'[', @parameters + N'{[')
        EXEC internal.fail 27101, N'parameters', N'It is a JSON object, such as {"DaysBack": 3}.';
    IF ISJSON(@overrides) = 0 OR CHARINDEX(N'{', @overrides + N'{') > CHARINDEX(N'[', @overrides + N'{[')
        EXEC internal.fail 27101, N'overrides', N'It is a JSON object of property paths and values.';
    IF @wait = 1
        EXEC internal.require_no_transaction N'catalog.run_package';
    IF @environment_name IS NOT NULL
        EXEC internal.find_reference @folder_name, @project_name, @environment_name, @reference_id OUTPUT;

    EXEC catalog.create_execution @folder_name, @project_name, @package_name, @reference_id, 0, NULL, 1, @execution_id OUTPUT;
    BEGIN TRY
        IF @parameters IS NOT NULL
            EXEC internal.set_values_from_json @execution_id, @parameters;
        IF @overrides IS NOT NULL
            EXEC internal.set_overrides_from_json @execution_id, @overrides;
        EXEC internal.queue_execution @execution_id, @synchronized OUTPUT;
    END TRY
    BEGIN CATCH
        SET @errors = ERROR_MESSAGE();
        IF XACT_STATE() <> -1
            EXEC internal.end_operation @execution_id, 4, @errors;
        THROW;
    END CATCH;

    IF @wait = 0
    BEGIN
        IF @@TRANCOUNT = 0
            EXEC internal.wait_for_claim @execution_id;
        RETURN 0;
    END;

    DECLARE @timeout_ms bigint = CAST(@timeout_seconds AS bigint) * 1000;
    EXEC internal.wait_for_operation @execution_id, @timeout_ms, @status OUTPUT;
    IF @status IN (2, 5)
    BEGIN
        BEGIN TRY
            EXEC catalog.stop_operation @execution_id;
        END TRY
        BEGIN CATCH
            -- It has ended meanwhile, or someone else is stopping it.
            SELECT @status = status FROM internal.operations WHERE operation_id = @execution_id;
        END CATCH;
    END;
    IF @status = 7
        RETURN 0;

    SET @what = CONCAT(
        @folder_name, N'\', @project_name, N'\', @package_name,
        CASE
            WHEN @status = 3 THEN N' was canceled'
            WHEN @status = 4 THEN N' failed'
            WHEN @status = 6 THEN N' ended unexpectedly'
            ELSE CONCAT(N' timed out after ', @timeout_seconds, N' s and was told to stop')
        END,
        N' (execution ', @execution_id, N').'
    );
    SET @errors = internal.first_errors(@execution_id);
    EXEC internal.refuse N'{1} {2}', @what, @errors;
END;
GO
GRANT EXECUTE ON catalog.run_package TO public;
