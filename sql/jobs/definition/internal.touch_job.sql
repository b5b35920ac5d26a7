-- Counts a change of a job, and holds the job's run still until the transaction ends.
CREATE OR ALTER PROCEDURE internal.touch_job
    @job_id uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE internal.job_activity SET turn = turn WHERE job_id = @job_id;
    UPDATE internal.jobs SET date_modified = GETDATE(), version_number = version_number + 1 WHERE job_id = @job_id;
END;
