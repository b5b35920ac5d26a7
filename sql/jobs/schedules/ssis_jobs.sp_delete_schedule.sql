-- Deletes a schedule; one that jobs have, only with @force_delete.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_delete_schedule
    @schedule_id int = NULL,
    @schedule_name sysname = NULL,
    @force_delete bit = 0,
    @automatic_post bit = 1
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int;
    EXEC @failed = internal.require_job_admin;
    IF @failed = 0
        EXEC @failed = internal.find_schedule @schedule_id OUTPUT, @schedule_name;
    IF @failed = 1
        RETURN 1;
    IF ISNULL(@force_delete, 0) = 0 AND EXISTS (SELECT 1 FROM internal.job_schedules WHERE schedule_id = @schedule_id)
    BEGIN
        RAISERROR (N'A job has this schedule. Detach it first, or give @force_delete = 1.', 16, 1);
        RETURN 1;
    END;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.drop_plans NULL, @schedule_id;
    DELETE FROM internal.job_schedules WHERE schedule_id = @schedule_id;
    DELETE FROM internal.schedules WHERE schedule_id = @schedule_id;
    COMMIT TRANSACTION;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_delete_schedule TO ssis_admin;
