-- A date as YYYYMMDD and a time as HHMMSS, as one datetime. The date 0, which stands for never, gives NULL.
CREATE OR ALTER FUNCTION ssis_jobs.agent_datetime (@date int, @time int)
RETURNS datetime
AS
BEGIN
    IF ISNULL(@date, 0) = 0 OR @time IS NULL
        RETURN NULL;
    RETURN DATETIMEFROMPARTS(@date / 10000, @date / 100 % 100, @date % 100, @time / 10000, @time / 100 % 100, @time % 100, 0);
END;
GO
GRANT EXECUTE ON ssis_jobs.agent_datetime TO public;
