-- Each schedule as a sentence: Every 2 weeks on Monday, Friday at 02:30:00.
CREATE OR ALTER VIEW internal.schedule_words
AS
SELECT s.schedule_id, CAST(CASE s.freq_type
    WHEN 64 THEN N'When the agent starts'
    WHEN 1 THEN CONCAT(N'Once on ', part.start_date, N' at ', part.start_time)
    ELSE CONCAT(
        N'Every ', IIF(part.periods = 1, N'', CONCAT(part.periods, N' ')),
        CASE s.freq_type WHEN 4 THEN N'day' WHEN 8 THEN N'week' ELSE N'month' END, IIF(part.periods = 1, N'', N's'),
        CASE s.freq_type
            WHEN 8 THEN CONCAT(N' on', SUBSTRING(CONCAT(
                IIF(s.freq_interval & 2 = 0, N'', N', Monday'), IIF(s.freq_interval & 4 = 0, N'', N', Tuesday'),
                IIF(s.freq_interval & 8 = 0, N'', N', Wednesday'), IIF(s.freq_interval & 16 = 0, N'', N', Thursday'),
                IIF(s.freq_interval & 32 = 0, N'', N', Friday'), IIF(s.freq_interval & 64 = 0, N'', N', Saturday'),
                IIF(s.freq_interval & 1 = 0, N'', N', Sunday')
            ), 2, 100))
            WHEN 16 THEN CONCAT(N' on day ', s.freq_interval)
            WHEN 32 THEN CONCAT(
                N' on the ',
                CASE s.freq_relative_interval
                    WHEN 1 THEN N'first ' WHEN 2 THEN N'second ' WHEN 4 THEN N'third ' WHEN 8 THEN N'fourth ' ELSE N'last '
                END,
                CHOOSE(
                    s.freq_interval, N'Sunday', N'Monday', N'Tuesday', N'Wednesday', N'Thursday', N'Friday', N'Saturday',
                    N'day', N'weekday', N'weekend day'
                )
            )
        END,
        IIF(s.freq_subday_type <= 1, CONCAT(N' at ', part.start_time), CONCAT(
            N', every ', IIF(s.freq_subday_interval = 1, N'', CONCAT(s.freq_subday_interval, N' ')),
            CASE s.freq_subday_type WHEN 2 THEN N'second' WHEN 4 THEN N'minute' ELSE N'hour' END,
            IIF(s.freq_subday_interval = 1, N'', N's'),
            IIF(
                s.active_start_time = 0 AND s.active_end_time = 235959,
                N'', CONCAT(N' from ', part.start_time, N' to ', part.end_time)
            )
        )),
        IIF(s.active_end_date = 99991231, N'', CONCAT(N', until ', part.end_date))
    )
END AS nvarchar(4000)) AS words
FROM internal.schedules AS s
JOIN (
    SELECT
        schedule_id, IIF(freq_type = 4, freq_interval, freq_recurrence_factor) AS periods,
        STUFF(STUFF(CAST(active_start_date AS nvarchar(10)), 7, 0, N'-'), 5, 0, N'-') AS start_date,
        STUFF(STUFF(CAST(active_end_date AS nvarchar(10)), 7, 0, N'-'), 5, 0, N'-') AS end_date,
        STUFF(STUFF(RIGHT(CAST(1000000 + active_start_time AS nvarchar(10)), 6), 5, 0, N':'), 3, 0, N':') AS start_time,
        STUFF(STUFF(RIGHT(CAST(1000000 + active_end_time AS nvarchar(10)), 6), 5, 0, N':'), 3, 0, N':') AS end_time
    FROM internal.schedules
) AS part ON part.schedule_id = s.schedule_id;
