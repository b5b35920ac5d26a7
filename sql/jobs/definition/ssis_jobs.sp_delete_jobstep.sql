-- Deletes a step, or with @step_id 0 all of them. An action that led to it quits the job instead.
CREATE OR ALTER PROCEDURE ssis_jobs.sp_delete_jobstep
    @job_id uniqueidentifier = NULL,
    @job_name sysname = NULL,
    @step_id int
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DECLARE @failed int, @problem nvarchar(1000), @next_step_id int = @step_id + 1;
    EXEC @failed = internal.find_job N'define', @job_id OUTPUT, @job_name OUTPUT;
    IF @failed = 1
        RETURN 1;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC internal.touch_job @job_id;
    IF @step_id IS NULL
        OR (@step_id <> 0 AND NOT EXISTS (SELECT 1 FROM internal.job_steps WHERE job_id = @job_id AND step_id = @step_id))
        SET @problem = CONCAT(N'Error 14262: The job ''', @job_name, N''' has no step ', @step_id, N'.');
    ELSE IF EXISTS (SELECT 1 FROM internal.job_activity WHERE job_id = @job_id AND is_active = 1 AND @step_id IN (0, step_id))
        SET @problem = CONCAT(N'The job ''', @job_name, N''' is running this step. Stop it first.');
    ELSE
    BEGIN
        DELETE FROM internal.job_steps WHERE job_id = @job_id AND @step_id IN (0, step_id);
        UPDATE internal.job_steps
        SET on_success_action = 1, on_success_step_id = 0
        WHERE job_id = @job_id AND on_success_action = 4 AND on_success_step_id = @step_id;
        UPDATE internal.job_steps
        SET on_fail_action = 2, on_fail_step_id = 0
        WHERE job_id = @job_id AND on_fail_action = 4 AND on_fail_step_id = @step_id;
        UPDATE internal.jobs SET start_step_id = 1 WHERE job_id = @job_id AND @step_id IN (0, start_step_id);
        EXEC internal.renumber_job_steps @job_id, @next_step_id, -1;
    END;
    COMMIT TRANSACTION;
    SET XACT_ABORT OFF;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;
    RETURN 0;
END;
GO
GRANT EXECUTE ON ssis_jobs.sp_delete_jobstep TO ssis_admin;
