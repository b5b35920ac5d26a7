-- Jobs, their schedules and their history. Locks are taken in this order: schedules, job_schedules, job_activity.
CREATE SCHEMA ssis_jobs AUTHORIZATION dbo;
GO
-- Only administrators define a step, so its package is started as this administrator. The agent's login need be none.
CREATE USER ssis_job_runner WITHOUT LOGIN;
GO
IF EXISTS (SELECT 1 FROM sys.database_principals WHERE name = N'ssis_job_runner')
    EXEC (N'ALTER ROLE ssis_admin ADD MEMBER ssis_job_runner;');
GO
CREATE TABLE internal.job_categories (
    category_id int NOT NULL CONSTRAINT pk_job_categories PRIMARY KEY,
    name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL CONSTRAINT uq_job_categories_name UNIQUE
);

CREATE TABLE internal.jobs (
    job_id uniqueidentifier NOT NULL CONSTRAINT pk_jobs PRIMARY KEY,
    name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL CONSTRAINT uq_jobs_name UNIQUE,
    enabled tinyint NOT NULL,
    description nvarchar(512) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    start_step_id int NOT NULL,
    category_id int NOT NULL CONSTRAINT fk_jobs_category REFERENCES internal.job_categories (category_id),
    owner_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    owner_sid varbinary(85) NULL,
    notify_level_eventlog int NOT NULL,
    delete_level int NOT NULL,
    has_server bit NOT NULL,
    date_created datetime NOT NULL,
    date_modified datetime NOT NULL,
    version_number int NOT NULL
);

-- Steps are renumbered, so step_id is no key. Whoever changes them holds the job's row of job_activity.
CREATE TABLE internal.job_steps (
    job_id uniqueidentifier NOT NULL CONSTRAINT fk_job_steps_job REFERENCES internal.jobs (job_id) ON DELETE CASCADE,
    step_uid uniqueidentifier NOT NULL,
    step_id int NOT NULL,
    step_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    subsystem nvarchar(40) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    command nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    flags int NOT NULL,
    on_success_action tinyint NOT NULL,
    on_success_step_id int NOT NULL,
    on_fail_action tinyint NOT NULL,
    on_fail_step_id int NOT NULL,
    database_name nvarchar(128) NULL,
    database_user_name nvarchar(128) NULL,
    retry_attempts int NOT NULL,
    retry_interval int NOT NULL,
    output_file_name nvarchar(200) NULL,
    last_history_id int NULL,
    CONSTRAINT pk_job_steps PRIMARY KEY (job_id, step_uid),
    CONSTRAINT uq_job_steps_name UNIQUE (job_id, step_name)
);

CREATE TABLE internal.schedules (
    schedule_id int IDENTITY(1, 1) NOT NULL CONSTRAINT pk_schedules PRIMARY KEY,
    schedule_uid uniqueidentifier NOT NULL CONSTRAINT uq_schedules_uid UNIQUE,
    name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    owner_sid varbinary(85) NULL,
    enabled int NOT NULL,
    freq_type int NOT NULL,
    freq_interval int NOT NULL,
    freq_subday_type int NOT NULL,
    freq_subday_interval int NOT NULL,
    freq_relative_interval int NOT NULL,
    freq_recurrence_factor int NOT NULL,
    active_start_date int NOT NULL,
    active_end_date int NOT NULL,
    active_start_time int NOT NULL,
    active_end_time int NOT NULL,
    date_created datetime NOT NULL,
    date_modified datetime NOT NULL,
    version_number int NOT NULL
);

-- An agent moves a plan on only from the version that it read, which is why an occurrence fires once.
CREATE TABLE internal.job_schedules (
    job_id uniqueidentifier NOT NULL CONSTRAINT fk_job_schedules_job REFERENCES internal.jobs (job_id) ON DELETE CASCADE,
    schedule_id int NOT NULL CONSTRAINT fk_job_schedules_schedule REFERENCES internal.schedules (schedule_id),
    plan_version int NOT NULL,
    changed_time datetimeoffset NOT NULL,
    planned_zone nvarchar(100) NULL,  -- NULL until an agent has planned it since changed_time
    handled_until datetime2 NULL,  -- by the wall clock, so that a repeated hour repeats nothing
    next_run datetimeoffset NULL,
    CONSTRAINT pk_job_schedules PRIMARY KEY (job_id, schedule_id)
);

-- A job's present or last run. There is one row a job, which is why a job cannot overlap itself.
-- An agent holds a run only for a turn: to run a T-SQL step, to start a package, or to conclude one that has ended.
CREATE TABLE internal.job_activity (
    job_id uniqueidentifier NOT NULL CONSTRAINT pk_job_activity PRIMARY KEY
        CONSTRAINT fk_job_activity_job REFERENCES internal.jobs (job_id) ON DELETE CASCADE,
    is_active bit NOT NULL,
    turn bigint NOT NULL,
    session_id uniqueidentifier NULL,
    requested_time datetimeoffset NULL,
    requested_source int NULL,
    requested_by nvarchar(300) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    stopped_by nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    start_time datetimeoffset NULL,
    stop_time datetimeoffset NULL,
    step_id int NULL,
    step_start_time datetimeoffset NULL,
    retries int NOT NULL,
    not_before datetimeoffset NULL,
    execution_id bigint NULL,
    last_step_id int NULL,
    last_step_time datetimeoffset NULL,
    last_history_id int NULL  -- of the last run that ended
);

-- It may outlive its job. outcome is sysjobhistory's run_status, or 6 skipped or 7 missed.
CREATE TABLE internal.job_history (
    instance_id int IDENTITY(1, 1) NOT NULL CONSTRAINT pk_job_history PRIMARY KEY,
    job_id uniqueidentifier NOT NULL,
    step_id int NOT NULL,
    step_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    outcome int NOT NULL,
    start_time datetimeoffset NOT NULL,
    seconds int NOT NULL,
    retries int NOT NULL,
    sql_message_id int NOT NULL,
    sql_severity int NOT NULL,
    message nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    execution_id bigint NULL,
    lost_turn bigint NULL  -- the turn whose agent went silent, and may yet report
);
CREATE INDEX ix_job_history_job ON internal.job_history (job_id, instance_id) INCLUDE (step_id, outcome);

CREATE TABLE internal.job_grants (
    job_id uniqueidentifier NOT NULL CONSTRAINT fk_job_grants_job REFERENCES internal.jobs (job_id) ON DELETE CASCADE,
    sid varbinary(85) NOT NULL,
    CONSTRAINT pk_job_grants PRIMARY KEY (job_id, sid)
);

-- The starts of agents. The newest row's timezone is that of all schedules.
CREATE TABLE internal.job_sessions (
    session_number int IDENTITY(1, 1) NOT NULL CONSTRAINT pk_job_sessions PRIMARY KEY,
    session_id uniqueidentifier NOT NULL,
    start_time datetimeoffset NOT NULL,
    start_utc datetime2 NOT NULL,
    own_timezone nvarchar(100) NULL,
    timezone nvarchar(100) NULL,
    offset_minutes int NULL,  -- of own_timezone, which SQL Server does not know by that name
    may_be_first bit NOT NULL  -- it is not known yet whether an earlier agent still lives
);
GO
INSERT internal.job_categories (category_id, name)
VALUES (0, N'[Uncategorized (Local)]'), (3, N'Database Maintenance');
