-- The zone of all schedules: a name, or else the server's present offset in minutes.
CREATE OR ALTER VIEW internal.job_clock
AS
SELECT ISNULL(
    (SELECT TOP (1) timezone FROM internal.job_sessions ORDER BY session_number DESC),
    CAST(DATEPART(tzoffset, SYSDATETIMEOFFSET()) AS nvarchar(100))
) AS zone_name;
