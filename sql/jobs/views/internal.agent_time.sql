-- A time of day as msdb writes it: HHMMSS.
CREATE OR ALTER FUNCTION internal.agent_time (@time datetimeoffset)
RETURNS int
AS
BEGIN
    RETURN ISNULL(DATEPART(hour, @time) * 10000 + DATEPART(minute, @time) * 100 + DATEPART(second, @time), 0);
END;
