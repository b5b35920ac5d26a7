-- A date as msdb writes it: YYYYMMDD, or 0 for none.
CREATE OR ALTER FUNCTION internal.agent_date (@time datetimeoffset)
RETURNS int
AS
BEGIN
    RETURN ISNULL(DATEPART(year, @time) * 10000 + DATEPART(month, @time) * 100 + DATEPART(day, @time), 0);
END;
