-- Today as YYYYMMDD in the zone of schedules, where it may not be the server's day yet, or no longer.
CREATE OR ALTER VIEW internal.job_today
AS
SELECT internal.agent_date(DATEADD(minute, ISNULL(
    (
        SELECT TOP (1) s.offset_minutes
        FROM internal.job_sessions AS s
        JOIN internal.job_clock AS clock ON clock.zone_name = s.own_timezone
        ORDER BY s.session_number DESC
    ),
    DATEPART(tzoffset, SYSDATETIMEOFFSET())
), SYSUTCDATETIME())) AS today;
