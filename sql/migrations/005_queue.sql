-- The queue, the agents that take from it, and what each has taken. Times here are the server's, in UTC.
-- Locks are taken in this order: agent_sessions, queue or claims, running, operations.
CREATE TABLE internal.worker_agents (
    worker_agent_id uniqueidentifier NOT NULL CONSTRAINT pk_worker_agents PRIMARY KEY,
    is_enabled bit NOT NULL,
    agent_name nvarchar(256) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    display_name nvarchar(256) NULL,
    description nvarchar(max) NULL,
    machine_name nvarchar(256) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    tags nvarchar(max) NULL,
    user_account nvarchar(256) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    registered_time datetimeoffset NOT NULL
);

-- One run of an agent's process.
CREATE TABLE internal.agent_sessions (
    session_id uniqueidentifier NOT NULL CONSTRAINT pk_agent_sessions PRIMARY KEY,
    worker_agent_id uniqueidentifier NOT NULL
        CONSTRAINT fk_agent_sessions_worker REFERENCES internal.worker_agents (worker_agent_id) ON DELETE CASCADE,
    workers int NOT NULL,
    lease_ms int NOT NULL,
    last_seen datetime2 NOT NULL,
    reached_since datetime2 NOT NULL,  -- it has renewed its lease without a gap since then
    accepting bit NOT NULL,
    expired bit NOT NULL,  -- it left, or somebody watched it stay silent for a whole lease
    claim_number bigint NOT NULL,
    total_memory_kb bigint NOT NULL,
    available_memory_kb bigint NOT NULL,
    total_page_file_kb bigint NOT NULL,
    available_page_file_kb bigint NOT NULL,
    cpu_count int NOT NULL
);

CREATE TABLE internal.queue (
    position bigint IDENTITY(1, 1) NOT NULL CONSTRAINT pk_queue PRIMARY KEY,
    operation_id bigint NOT NULL
        CONSTRAINT fk_queue_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    parent_id bigint NULL,  -- the execution whose package queued it
    is_deployment bit NOT NULL,
    any_worker bit NOT NULL,
    queued_time datetime2 NOT NULL
);
CREATE INDEX ix_queue_operation ON internal.queue (operation_id);

-- The primary key is why nothing runs twice. The row outlives the run, so that a repeated write is known as one.
CREATE TABLE internal.claims (
    operation_id bigint NOT NULL CONSTRAINT pk_claims PRIMARY KEY
        CONSTRAINT fk_claims_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    session_id uniqueidentifier NOT NULL,
    last_batch int NOT NULL,
    revoked bit NOT NULL
);

-- The claims that have not ended: a table that stays small.
CREATE TABLE internal.running (
    operation_id bigint NOT NULL CONSTRAINT pk_running PRIMARY KEY
        CONSTRAINT fk_running_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    session_id uniqueidentifier NOT NULL,
    claim_number bigint NOT NULL,
    parent_id bigint NULL,
    is_deployment bit NOT NULL
);

CREATE TABLE internal.scale_out_executions (
    execution_id bigint NOT NULL CONSTRAINT pk_scale_out_executions PRIMARY KEY
        CONSTRAINT fk_scale_out_executions_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    any_worker bit NOT NULL
);

CREATE TABLE internal.execution_workers (
    execution_id bigint NOT NULL
        CONSTRAINT fk_execution_workers_execution REFERENCES internal.executions (execution_id) ON DELETE CASCADE,
    worker_agent_id uniqueidentifier NOT NULL,
    CONSTRAINT pk_execution_workers PRIMARY KEY (execution_id, worker_agent_id)
);

-- What an unfinished deployment was sent. The project changes only when an agent has read all of it.
CREATE TABLE internal.deployments (
    operation_id bigint NOT NULL CONSTRAINT pk_deployments PRIMARY KEY
        CONSTRAINT fk_deployments_operation REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    folder_id bigint NOT NULL,
    folder_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    project_id bigint NULL,
    project_name sysname COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    project_stream varbinary(max) NULL,
    CONSTRAINT uq_deployments UNIQUE (folder_id, project_name)
);

CREATE TABLE internal.deployment_packages (
    operation_id bigint NOT NULL
        CONSTRAINT fk_deployment_packages_deployment REFERENCES internal.deployments (operation_id) ON DELETE CASCADE,
    name nvarchar(260) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
    package_data varbinary(max) NOT NULL
);
CREATE CLUSTERED INDEX ix_deployment_packages ON internal.deployment_packages (operation_id);
