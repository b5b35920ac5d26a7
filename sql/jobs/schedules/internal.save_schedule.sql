-- Checks and stores a schedule: a new one if @schedule_id is NULL. NULL keeps a value as it is.
CREATE OR ALTER PROCEDURE internal.save_schedule
    @schedule_id int OUTPUT,
    @schedule_uid uniqueidentifier OUTPUT,
    @name sysname,
    @enabled tinyint,
    @type int,
    @interval int,
    @subday_type int,
    @subday_interval int,
    @relative_interval int,
    @factor int,
    @start_date int,
    @end_date int,
    @start_time int,
    @end_time int,
    @owner_name sysname
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @owner_sid varbinary(85), @problem nvarchar(1000);
    IF @owner_name IS NOT NULL OR @schedule_id IS NULL
        EXEC internal.find_job_owner @owner_name OUTPUT, @owner_sid OUTPUT;
    SELECT
        @name = ISNULL(@name, name), @enabled = ISNULL(@enabled, enabled), @type = ISNULL(@type, freq_type),
        @interval = ISNULL(@interval, freq_interval), @subday_type = ISNULL(@subday_type, freq_subday_type),
        @subday_interval = ISNULL(@subday_interval, freq_subday_interval),
        @relative_interval = ISNULL(@relative_interval, freq_relative_interval),
        @factor = ISNULL(@factor, freq_recurrence_factor), @owner_sid = IIF(@owner_name IS NULL, owner_sid, @owner_sid),
        @start_date = ISNULL(@start_date, active_start_date), @end_date = ISNULL(@end_date, active_end_date),
        @start_time = ISNULL(@start_time, active_start_time), @end_time = ISNULL(@end_time, active_end_time)
    FROM internal.schedules
    WHERE schedule_id = @schedule_id;
    SELECT
        @enabled = ISNULL(@enabled, 1), @type = ISNULL(@type, 0), @interval = ISNULL(@interval, 0),
        @subday_type = ISNULL(NULLIF(@subday_type, 0), IIF(@type IN (1, 64), 0, 1)),
        @subday_interval = ISNULL(@subday_interval, 0), @relative_interval = ISNULL(@relative_interval, 0),
        @factor = ISNULL(@factor, 0), @start_time = ISNULL(@start_time, 0), @end_time = ISNULL(@end_time, 235959),
        @start_date = ISNULL(NULLIF(@start_date, 0), today), @end_date = ISNULL(NULLIF(@end_date, 0), 99991231)
    FROM internal.job_today;

    SET @problem = CASE
        WHEN ISNULL(@name, N'') = N'' THEN N'It needs a name.'
        WHEN @enabled NOT IN (0, 1) THEN N'@enabled is 0 or 1.'
        WHEN @type = 128 THEN N'Running when the computer is idle (@freq_type 128) is not supported. Give it times.'
        WHEN @type NOT IN (1, 4, 8, 16, 32, 64)
            THEN N'@freq_type is 1 once, 4 daily, 8 weekly, 16 monthly, 32 monthly relative or 64 when the agent starts.'
        WHEN @type = 4 AND @interval NOT BETWEEN 1 AND 9999 THEN N'@freq_interval is a number of days, from 1 to 9999.'
        WHEN @type = 8 AND @interval NOT BETWEEN 1 AND 127
            THEN N'@freq_interval is a sum of 1 Sunday, 2, 4, 8, 16, 32 and 64 Saturday.'
        WHEN @type = 16 AND @interval NOT BETWEEN 1 AND 31 THEN N'@freq_interval is a day of the month, from 1 to 31.'
        WHEN @type = 32 AND @interval NOT BETWEEN 1 AND 10
            THEN N'@freq_interval is 1 Sunday to 7 Saturday, 8 day, 9 weekday or 10 weekend day.'
        WHEN @type = 32 AND @relative_interval NOT IN (1, 2, 4, 8, 16)
            THEN N'@freq_relative_interval is 1 first, 2 second, 4 third, 8 fourth or 16 last.'
        WHEN @type IN (8, 16, 32) AND @factor NOT BETWEEN 1 AND 999
            THEN N'@freq_recurrence_factor is a number of weeks or months, from 1 to 999.'
        WHEN @subday_type NOT IN (0, 1, 2, 4, 8) THEN N'@freq_subday_type is 1 once, 2 seconds, 4 minutes or 8 hours.'
        WHEN @type NOT IN (1, 64) AND @subday_type > 1 AND @subday_interval < 1 THEN N'@freq_subday_interval is 1 or more.'
        WHEN @start_date < 19900101 OR @end_date < @start_date
            OR TRY_CONVERT(date, CAST(@start_date AS varchar(11)), 112) IS NULL
            OR TRY_CONVERT(date, CAST(@end_date AS varchar(11)), 112) IS NULL
            THEN N'@active_start_date and @active_end_date are dates as YYYYMMDD, from 19900101 and in order.'
        WHEN @start_time NOT BETWEEN 0 AND 235959 OR @start_time % 10000 >= 6000 OR @start_time % 100 >= 60
            OR @end_time NOT BETWEEN 0 AND 235959 OR @end_time % 10000 >= 6000 OR @end_time % 100 >= 60
            THEN N'@active_start_time and @active_end_time are times as HHMMSS.'
        WHEN @type NOT IN (1, 64) AND @subday_type > 1 AND @start_time = @end_time
            THEN N'It repeats, so @active_end_time must differ from @active_start_time.'
    END;
    SET @problem = N'Schedule ''' + ISNULL(@name, N'') + N''': ' + @problem;
    IF @problem IS NOT NULL
    BEGIN
        RAISERROR (N'%s', 16, 1, @problem);
        RETURN 1;
    END;

    IF @schedule_id IS NOT NULL
    BEGIN
        SET XACT_ABORT ON;
        BEGIN TRANSACTION;
        UPDATE internal.schedules
        SET name = @name, owner_sid = @owner_sid, enabled = @enabled, freq_type = @type, freq_interval = @interval,
            freq_subday_type = @subday_type, freq_subday_interval = @subday_interval,
            freq_relative_interval = @relative_interval, freq_recurrence_factor = @factor,
            active_start_date = @start_date, active_end_date = @end_date, active_start_time = @start_time,
            active_end_time = @end_time, date_modified = GETDATE(), version_number = version_number + 1
        WHERE schedule_id = @schedule_id;
        EXEC internal.drop_plans NULL, @schedule_id;
        COMMIT TRANSACTION;
        RETURN 0;
    END;

    -- Scripts of jobs that share a schedule repeat its uid. So does a copied and edited script, whose schedule is its own.
    SET @schedule_id = (
        SELECT schedule_id
        FROM internal.schedules
        WHERE schedule_uid = @schedule_uid AND name = @name AND enabled = @enabled AND freq_type = @type
            AND freq_interval = @interval AND freq_subday_type = @subday_type AND freq_subday_interval = @subday_interval
            AND freq_relative_interval = @relative_interval AND freq_recurrence_factor = @factor
            AND active_start_date = @start_date AND active_end_date = @end_date AND active_start_time = @start_time
            AND active_end_time = @end_time
    );
    IF @schedule_id IS NOT NULL
        RETURN 0;
    IF @schedule_uid IS NULL OR EXISTS (SELECT 1 FROM internal.schedules WHERE schedule_uid = @schedule_uid)
        SET @schedule_uid = NEWID();
    INSERT internal.schedules (
        schedule_uid, name, owner_sid, enabled, freq_type, freq_interval, freq_subday_type, freq_subday_interval,
        freq_relative_interval, freq_recurrence_factor, active_start_date, active_end_date, active_start_time,
        active_end_time, date_created, date_modified, version_number
    )
    VALUES (
        @schedule_uid, @name, @owner_sid, @enabled, @type, @interval, @subday_type, @subday_interval,
        @relative_interval, @factor, @start_date, @end_date, @start_time, @end_time, GETDATE(), GETDATE(), 1
    );
    SET @schedule_id = SCOPE_IDENTITY();
    RETURN 0;
END;
