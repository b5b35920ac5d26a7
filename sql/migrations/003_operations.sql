-- Operations, with the values that they were given and what they logged.
-- Rows are clustered by operation, so that one run's reads and writes do not meet another's.
CREATE TABLE internal.operations (
    operation_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_operations PRIMARY KEY,
    operation_type smallint NOT NULL,
    created_time datetimeoffset NULL,
    object_type smallint NULL,
    object_id bigint NULL,
    object_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    status int NOT NULL,
    start_time datetimeoffset NULL,
    end_time datetimeoffset NULL,
    caller_sid varbinary(85) NOT NULL,
    caller_name sysname NOT NULL,
    process_id int NULL,
    stopped_by_sid varbinary(85) NULL,
    stopped_by_name nvarchar(128) NULL,
    operation_guid uniqueidentifier NULL,
    server_name nvarchar(128) NULL,
    machine_name nvarchar(128) NULL,
    worker_agent_id uniqueidentifier NULL,
    executed_count int NULL
);
-- No index holds a column that changes: a reader coming through it could deadlock with the update of a status.
CREATE INDEX ix_operations_created ON internal.operations (created_time);

CREATE TABLE internal.executions (
    execution_id bigint NOT NULL CONSTRAINT pk_executions PRIMARY KEY
        CONSTRAINT fk_executions_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    folder_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    project_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    package_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    reference_id bigint NULL,
    reference_type char(1) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    environment_folder_name nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    environment_name nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    project_lsn bigint NULL,
    executed_as_sid varbinary(85) NOT NULL,
    executed_as_name nvarchar(128) NOT NULL,
    use32bitruntime bit NOT NULL,
    job_id uniqueidentifier NULL
);

CREATE TABLE internal.validations (
    validation_id bigint NOT NULL CONSTRAINT pk_validations PRIMARY KEY
        CONSTRAINT fk_validations_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    environment_scope char(1) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    validate_type char(1) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    folder_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    project_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    project_lsn bigint NULL,
    use32bitruntime bit NULL,
    reference_id bigint NULL,
    job_id uniqueidentifier NULL
);

CREATE TABLE internal.extended_operation_info (
    info_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_extended_operation_info PRIMARY KEY NONCLUSTERED,
    operation_id bigint NOT NULL
        CONSTRAINT fk_extended_operation_info_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    object_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    object_type smallint NULL,
    reference_id bigint NULL,
    status int NOT NULL,
    start_time datetimeoffset NOT NULL,
    end_time datetimeoffset NULL
);
CREATE CLUSTERED INDEX ix_extended_operation_info ON internal.extended_operation_info (operation_id, info_id);

-- The values that an unfinished validation tries each package with.
CREATE TABLE internal.validation_values (
    operation_id bigint NOT NULL
        CONSTRAINT fk_validation_values_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    value_id bigint IDENTITY(1, 1) NOT NULL,
    info_id bigint NOT NULL,
    object_type smallint NOT NULL,
    parameter_name sysname NOT NULL,
    data_type nvarchar(128) NOT NULL,
    value sql_variant NULL,
    sensitive_value varbinary(max) NULL,
    sensitive bit NOT NULL,
    CONSTRAINT pk_validation_values PRIMARY KEY (operation_id, value_id)
);

CREATE TABLE internal.operation_os_sys_info (
    info_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_operation_os_sys_info PRIMARY KEY NONCLUSTERED,
    operation_id bigint NOT NULL
        CONSTRAINT fk_operation_os_sys_info_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    total_physical_memory_kb bigint NOT NULL,
    available_physical_memory_kb bigint NULL,
    total_page_file_kb bigint NULL,
    available_page_file_kb bigint NOT NULL,
    cpu_count int NOT NULL
);
CREATE UNIQUE CLUSTERED INDEX ix_operation_os_sys_info ON internal.operation_os_sys_info (operation_id);

CREATE TABLE internal.execution_parameter_values (
    execution_parameter_id bigint IDENTITY(1, 1) NOT NULL
        CONSTRAINT pk_execution_parameter_values PRIMARY KEY NONCLUSTERED,
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_parameter_values_execution
        REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    object_type smallint NOT NULL,
    parameter_data_type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    parameter_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    parameter_value sql_variant NULL,
    sensitive_parameter_value varbinary(max) NULL,
    base_data_type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    sensitive bit NOT NULL,
    required bit NOT NULL,
    value_set bit NOT NULL,
    runtime_override bit NOT NULL
);
CREATE CLUSTERED INDEX ix_execution_parameter_values
    ON internal.execution_parameter_values (execution_id, execution_parameter_id);

-- Parameters whose environment variable was not found when the execution was created.
CREATE TABLE internal.unresolved_parameters (
    execution_id bigint NOT NULL
        CONSTRAINT fk_unresolved_parameters_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    object_type smallint NOT NULL,
    parameter_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    variable_name nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL
);
CREATE CLUSTERED INDEX ix_unresolved_parameters ON internal.unresolved_parameters (execution_id);

-- What a parameter held before a caller without MODIFY on the project set it.
CREATE TABLE internal.replaced_values (
    execution_id bigint NOT NULL
        CONSTRAINT fk_replaced_values_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    execution_parameter_id bigint NOT NULL,
    value sql_variant NULL,
    sensitive_value varbinary(max) NULL,
    CONSTRAINT pk_replaced_values PRIMARY KEY (execution_id, execution_parameter_id)
);

CREATE TABLE internal.execution_property_override_values (
    property_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_execution_property_override_values PRIMARY KEY NONCLUSTERED,
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_property_override_values_execution
        REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    property_path nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    property_value nvarchar(max) NULL,
    sensitive_property_value varbinary(max) NULL,
    sensitive bit NOT NULL
);
CREATE CLUSTERED INDEX ix_execution_property_override_values
    ON internal.execution_property_override_values (execution_id, property_id);

CREATE TABLE internal.execution_data_taps (
    data_tap_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_execution_data_taps PRIMARY KEY NONCLUSTERED,
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_data_taps_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    package_path nvarchar(max) NULL,
    dataflow_path_id_string nvarchar(4000) NULL,
    dataflow_task_guid uniqueidentifier NULL,
    max_rows int NULL,
    filename nvarchar(4000) NULL
);
CREATE CLUSTERED INDEX ix_execution_data_taps ON internal.execution_data_taps (execution_id, data_tap_id);

CREATE TABLE internal.operation_messages (
    operation_message_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_operation_messages PRIMARY KEY NONCLUSTERED,
    operation_id bigint NOT NULL
        CONSTRAINT fk_operation_messages_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    message_time datetimeoffset NOT NULL,
    message_type smallint NOT NULL,
    message_source_type smallint NULL,
    message nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    extended_info_id bigint NULL,
    event_message_guid uniqueidentifier NULL
);
CREATE CLUSTERED INDEX ix_operation_messages ON internal.operation_messages (operation_id, operation_message_id);
CREATE INDEX ix_operation_messages_time ON internal.operation_messages (message_time);

CREATE TABLE internal.event_messages (
    event_message_id bigint NOT NULL CONSTRAINT pk_event_messages PRIMARY KEY NONCLUSTERED
        CONSTRAINT fk_event_messages_message
        REFERENCES internal.operation_messages (operation_message_id) ON DELETE CASCADE,
    operation_id bigint NOT NULL,
    execution_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    package_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    package_location_type nvarchar(128) NULL,
    package_path_full nvarchar(4000) NULL,
    event_name nvarchar(1024) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    message_source_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    message_source_id nvarchar(38) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    subcomponent_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    package_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    threadID int NOT NULL,
    message_code int NULL,
    event_message_guid uniqueidentifier NULL
);
CREATE CLUSTERED INDEX ix_event_messages ON internal.event_messages (operation_id, event_message_id);

CREATE TABLE internal.event_message_context (
    context_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_event_message_context PRIMARY KEY NONCLUSTERED,
    operation_id bigint NOT NULL,
    event_message_id bigint NOT NULL
        CONSTRAINT fk_event_message_context_event
        REFERENCES internal.event_messages (event_message_id) ON DELETE CASCADE,
    context_depth int NULL,
    package_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    context_type smallint NULL,
    context_source_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    context_source_id nvarchar(38) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    property_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    property_value sql_variant NULL,
    event_message_guid uniqueidentifier NULL
);
CREATE CLUSTERED INDEX ix_event_message_context ON internal.event_message_context (event_message_id, context_id);
CREATE INDEX ix_event_message_context_operation ON internal.event_message_context (operation_id);

-- No foreign key: executions, and so their executables, outlive the project.
CREATE TABLE internal.executables (
    executable_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_executables PRIMARY KEY,
    project_id bigint NOT NULL,
    project_version_lsn bigint NOT NULL,
    package_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    package_location_type nvarchar(128) NULL,
    package_path_full nvarchar(4000) NULL,
    executable_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    executable_guid nvarchar(38) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    package_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL
);
CREATE INDEX ix_executables_version ON internal.executables (project_version_lsn, executable_guid, package_name);

CREATE TABLE internal.executable_statistics (
    statistics_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_executable_statistics PRIMARY KEY NONCLUSTERED,
    execution_id bigint NOT NULL
        CONSTRAINT fk_executable_statistics_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    executable_id bigint NOT NULL,
    execution_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    start_time datetimeoffset NULL,
    end_time datetimeoffset NULL,
    execution_hierarchy varbinary(892) NULL,
    execution_duration int NULL,
    execution_result smallint NULL,
    execution_value sql_variant NULL
);
CREATE CLUSTERED INDEX ix_executable_statistics ON internal.executable_statistics (execution_id, statistics_id);
CREATE INDEX ix_executable_statistics_executable ON internal.executable_statistics (executable_id, execution_id);

-- The distinct pairs of executable_statistics, which a view would have to work out whole for most queries.
CREATE TABLE internal.execution_executables (
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_executables_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    executable_id bigint NOT NULL,
    CONSTRAINT pk_execution_executables PRIMARY KEY (execution_id, executable_id)
);

CREATE TABLE internal.execution_component_phases (
    phase_stats_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_execution_component_phases PRIMARY KEY NONCLUSTERED,
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_component_phases_execution
        REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    package_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    package_location_type nvarchar(128) NULL,
    package_path_full nvarchar(4000) NULL,
    task_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    subcomponent_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    phase sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    is_start bit NULL,
    phase_time datetimeoffset NULL,
    execution_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    sequence_id int NULL
);
CREATE CLUSTERED INDEX ix_execution_component_phases ON internal.execution_component_phases (execution_id, sequence_id);

CREATE TABLE internal.execution_data_statistics (
    data_stats_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_execution_data_statistics PRIMARY KEY NONCLUSTERED,
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_data_statistics_execution
        REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    package_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    package_location_type nvarchar(128) NULL,
    package_path_full nvarchar(4000) NULL,
    task_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    dataflow_path_id_string nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    dataflow_path_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    source_component_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    destination_component_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    rows_sent bigint NULL,
    created_time datetimeoffset NULL,
    execution_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL
);
CREATE CLUSTERED INDEX ix_execution_data_statistics ON internal.execution_data_statistics (execution_id, data_stats_id);

-- The rows that each path of a data flow has sent since its last entry, at the levels that keep no data statistics.
CREATE TABLE internal.path_totals (
    execution_id bigint NOT NULL
        CONSTRAINT fk_path_totals_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    package_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    task_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    execution_path nvarchar(max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    dataflow_path_id_string nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    dataflow_path_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    source_component_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    destination_component_name nvarchar(4000) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    rows_sent bigint NOT NULL
);
CREATE CLUSTERED INDEX ix_path_totals ON internal.path_totals (execution_id);

CREATE TABLE internal.execution_counters (
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_counters_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    counter_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    counter_value bigint NOT NULL,
    CONSTRAINT pk_execution_counters PRIMARY KEY (execution_id, counter_name)
);

-- At 5,000 row locks a statement would lock the whole table, and every running execution would wait for it.
ALTER TABLE internal.object_parameters SET (LOCK_ESCALATION = DISABLE);
ALTER TABLE internal.operations SET (LOCK_ESCALATION = DISABLE);
ALTER TABLE internal.execution_parameter_values SET (LOCK_ESCALATION = DISABLE);
ALTER TABLE internal.operation_messages SET (LOCK_ESCALATION = DISABLE);
ALTER TABLE internal.event_messages SET (LOCK_ESCALATION = DISABLE);
ALTER TABLE internal.event_message_context SET (LOCK_ESCALATION = DISABLE);
ALTER TABLE internal.executable_statistics SET (LOCK_ESCALATION = DISABLE);
ALTER TABLE internal.execution_executables SET (LOCK_ESCALATION = DISABLE);
