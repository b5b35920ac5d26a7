-- A job keeps its last 1,000 rows. Skips are counted apart, so that those of one long run push out nothing else.
CREATE OR ALTER PROCEDURE internal.trim_job_history
    @job_id uniqueidentifier,
    @added_outcome int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @is_skip int = IIF(@added_outcome = 6, 1, 0), @newest_to_go int;
    SET @newest_to_go = (
        SELECT instance_id FROM internal.job_history
        WHERE job_id = @job_id AND IIF(outcome = 6, 1, 0) = @is_skip
        ORDER BY instance_id DESC OFFSET 1000 ROWS FETCH NEXT 1 ROWS ONLY
    );
    IF @newest_to_go IS NOT NULL
        DELETE FROM internal.job_history
        WHERE job_id = @job_id AND instance_id <= @newest_to_go AND IIF(outcome = 6, 1, 0) = @is_skip;
END;
