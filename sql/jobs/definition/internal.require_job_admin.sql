-- As in msdb, a refusal returns 1 and lets the batch go on, because a scripted job rolls itself back.
CREATE OR ALTER PROCEDURE internal.require_job_admin
AS
BEGIN
    SET NOCOUNT ON;
    IF EXISTS (SELECT 1 FROM internal.caller WHERE is_admin = 1)
        RETURN 0;
    RAISERROR (N'Only members of ssis_admin or sysadmin may define jobs, or start one at another step.', 16, 1);
    RETURN 1;
END;
