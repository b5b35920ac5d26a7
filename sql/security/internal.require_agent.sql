-- The grants already say this, but a database-wide GRANT EXECUTE would get past them.
CREATE OR ALTER PROCEDURE internal.require_agent
AS
BEGIN
    SET NOCOUNT ON;
    IF USER_NAME() <> N'dbo' AND ISNULL(IS_MEMBER(N'ssis_agent'), 0) = 0
        EXEC internal.refuse N'Only members of the role ssis_agent may act as an agent.';
END;
