-- Offers a pending operation to the agents, from the moment its transaction commits.
CREATE OR ALTER PROCEDURE internal.enqueue
    @operation_id bigint,
    @is_deployment bit = 0,
    @any_worker bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    -- A package's own connections give ssisdb:<execution id> as their host name.
    INSERT internal.queue (operation_id, parent_id, is_deployment, any_worker, queued_time)
    VALUES (
        @operation_id, IIF(HOST_NAME() LIKE N'ssisdb:%', TRY_CONVERT(bigint, SUBSTRING(HOST_NAME(), 8, 20)), NULL),
        @is_deployment, @any_worker, SYSUTCDATETIME()
    );
END;
