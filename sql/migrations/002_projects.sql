-- Folders, projects, environments and settings. Names ignore case whatever the database's collation is.
CREATE TABLE internal.settings (
    property_name nvarchar(256) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL CONSTRAINT pk_settings PRIMARY KEY,
    property_value nvarchar(256) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL
);

CREATE TABLE internal.installed_sources (
    digest char(64) NOT NULL CONSTRAINT pk_installed_sources PRIMARY KEY
);

CREATE TABLE internal.data_type_mapping (
    mapping_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_data_type_mapping PRIMARY KEY,
    ssis_data_type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    sql_data_type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    CONSTRAINT uq_data_type_mapping UNIQUE (ssis_data_type, sql_data_type)
);

CREATE TABLE internal.customized_logging_levels (
    level_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_customized_logging_levels PRIMARY KEY,
    name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL CONSTRAINT uq_customized_logging_levels UNIQUE,
    description nvarchar(1024) NULL,
    profile_value bigint NOT NULL,
    events_value bigint NOT NULL,
    created_by_sid varbinary(85) NOT NULL,
    created_by_name nvarchar(128) NOT NULL,
    created_time datetimeoffset NOT NULL
);

CREATE TABLE internal.folders (
    folder_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_folders PRIMARY KEY,
    name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL CONSTRAINT uq_folders UNIQUE,
    description nvarchar(1024) NULL,
    created_by_sid varbinary(85) NOT NULL,
    created_by_name nvarchar(128) NOT NULL,
    created_time datetimeoffset NOT NULL
);

CREATE TABLE internal.projects (
    project_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_projects PRIMARY KEY,
    folder_id bigint NOT NULL CONSTRAINT fk_projects_folder REFERENCES internal.folders (folder_id),
    name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    description nvarchar(1024) NULL,
    project_format_version int NULL,
    deployed_by_sid varbinary(85) NOT NULL,
    deployed_by_name nvarchar(128) NOT NULL,
    last_deployed_time datetimeoffset NOT NULL,
    created_time datetimeoffset NOT NULL,
    object_version_lsn bigint NOT NULL,
    validation_status char(1) NOT NULL,
    last_validation_time datetimeoffset NULL,
    CONSTRAINT uq_projects UNIQUE (folder_id, name)
);

CREATE TABLE internal.object_versions (
    object_version_lsn bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_object_versions PRIMARY KEY,
    object_id bigint NOT NULL
        CONSTRAINT fk_object_versions_project REFERENCES internal.projects (project_id) ON DELETE CASCADE,
    object_type smallint NOT NULL,
    description nvarchar(1024) NULL,
    created_by nvarchar(128) NOT NULL,
    created_time datetimeoffset NOT NULL,
    restored_by nvarchar(128) NULL,
    last_restored_time datetimeoffset NULL,
    object_data varbinary(max) NOT NULL,
    object_status char(1) NOT NULL
);
CREATE INDEX ix_object_versions_project ON internal.object_versions (object_id);

-- A version that was deployed with readable secrets. object_data lacks them; this is the whole stream, which the agent
-- has encrypted under a key of its own that is sealed here.
CREATE TABLE internal.sealed_versions (
    object_version_lsn bigint NOT NULL CONSTRAINT pk_sealed_versions PRIMARY KEY
        CONSTRAINT fk_sealed_versions_version
        REFERENCES internal.object_versions (object_version_lsn) ON DELETE CASCADE,
    sealed_key varbinary(max) NOT NULL,
    encrypted_data varbinary(max) NOT NULL
);

CREATE TABLE internal.packages (
    package_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_packages PRIMARY KEY,
    project_version_lsn bigint NOT NULL
        CONSTRAINT fk_packages_version REFERENCES internal.object_versions (object_version_lsn) ON DELETE CASCADE,
    name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    package_guid uniqueidentifier NOT NULL,
    description nvarchar(1024) NULL,
    package_format_version int NOT NULL,
    version_major int NOT NULL,
    version_minor int NOT NULL,
    version_build int NOT NULL,
    version_comments nvarchar(1024) NULL,
    version_guid uniqueidentifier NOT NULL,
    project_id bigint NOT NULL,
    entry_point bit NOT NULL,
    validation_status char(1) NOT NULL,
    last_validation_time datetimeoffset NULL,
    package_data varbinary(max) NULL,
    CONSTRAINT uq_packages UNIQUE (project_version_lsn, name)
);

CREATE TABLE internal.object_parameters (
    parameter_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_object_parameters PRIMARY KEY,
    project_id bigint NOT NULL,
    project_version_lsn bigint NOT NULL
        CONSTRAINT fk_object_parameters_version
        REFERENCES internal.object_versions (object_version_lsn) ON DELETE CASCADE,
    object_type smallint NOT NULL,
    object_name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    parameter_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    parameter_data_type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    required bit NOT NULL,
    sensitive bit NOT NULL,
    description nvarchar(1024) NULL,
    design_default_value sql_variant NULL,
    default_value sql_variant NULL,
    sensitive_default_value varbinary(max) NULL,
    base_data_type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    value_type char(1) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    value_set bit NOT NULL,
    referenced_variable_name nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    validation_status char(1) NOT NULL,
    last_validation_time datetimeoffset NULL
);
CREATE INDEX ix_object_parameters_version ON internal.object_parameters (project_version_lsn, object_type, object_name);

CREATE TABLE internal.environments (
    environment_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_environments PRIMARY KEY,
    environment_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    folder_id bigint NOT NULL CONSTRAINT fk_environments_folder REFERENCES internal.folders (folder_id),
    description nvarchar(1024) NULL,
    created_by_sid varbinary(85) NOT NULL,
    created_by_name nvarchar(128) NOT NULL,
    created_time datetimeoffset NOT NULL,
    CONSTRAINT uq_environments UNIQUE (folder_id, environment_name)
);

CREATE TABLE internal.environment_variables (
    variable_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_environment_variables PRIMARY KEY,
    environment_id bigint NOT NULL
        CONSTRAINT fk_environment_variables_environment
        REFERENCES internal.environments (environment_id) ON DELETE CASCADE,
    name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    description nvarchar(1024) NULL,
    type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    sensitive bit NOT NULL,
    value sql_variant NULL,
    sensitive_value varbinary(max) NULL,
    base_data_type nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    CONSTRAINT uq_environment_variables UNIQUE (environment_id, name)
);

CREATE TABLE internal.environment_references (
    reference_id bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_environment_references PRIMARY KEY,
    project_id bigint NOT NULL
        CONSTRAINT fk_environment_references_project REFERENCES internal.projects (project_id) ON DELETE CASCADE,
    reference_type char(1) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    environment_folder_name nvarchar(128) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    environment_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    validation_status char(1) NOT NULL,
    last_validation_time datetimeoffset NULL
);
CREATE INDEX ix_environment_references_project ON internal.environment_references (project_id);

CREATE TYPE catalog.Package_Table_Type AS TABLE (
    name nvarchar(260) NOT NULL,
    package_data varbinary(max) NULL
);
GO
GRANT EXECUTE ON TYPE::catalog.Package_Table_Type TO public;
GO
INSERT internal.settings (property_name, property_value)
VALUES
    (N'DEFAULT_EXECUTION_MODE', N'0'),
    (N'ENCRYPTION_ALGORITHM', N'AES_256'),
    (N'MAX_PROJECT_VERSIONS', N'10'),
    (N'OPERATION_CLEANUP_ENABLED', N'TRUE'),
    (N'RETENTION_WINDOW', N'365'),
    (N'SCHEMA_BUILD', N'15.0.2000.5'),
    (N'SCHEMA_VERSION', N'6'),
    (N'SERVER_CUSTOMIZED_LOGGING_LEVEL', N''),
    (N'SERVER_LOGGING_LEVEL', N'1'),
    (N'SERVER_OPERATION_ENCRYPTION_LEVEL', N'2'),
    (N'VERSION_CLEANUP_ENABLED', N'TRUE');

INSERT internal.data_type_mapping (ssis_data_type, sql_data_type)
SELECT ssis.name, base.name
FROM (
    VALUES (N'Boolean', 1), (N'Byte', 1), (N'SByte', 1), (N'Int16', 1), (N'Int32', 1), (N'Int64', 1), (N'UInt32', 1),
        (N'UInt64', 1), (N'Single', 2), (N'Double', 2), (N'Decimal', 2), (N'DateTime', 3), (N'String', 4)
) AS ssis (name, family)
JOIN (
    VALUES (N'bit', 1), (N'tinyint', 1), (N'smallint', 1), (N'int', 1), (N'bigint', 1),
        (N'decimal', 2), (N'numeric', 2), (N'float', 2), (N'real', 2),
        (N'datetime', 3), (N'datetime2', 3), (N'smalldatetime', 3),
        (N'char', 4), (N'nchar', 4), (N'nvarchar', 4)
) AS base (name, family) ON base.family = ssis.family;
