-- Who may do what with each kind of object. A sid is a user's, a role's or a group's.
CREATE TABLE internal.folder_permissions (
    id bigint IDENTITY(1, 1) NOT NULL,
    sid varbinary(85) NOT NULL,
    object_id bigint NOT NULL
        CONSTRAINT fk_folder_permissions_object REFERENCES internal.folders (folder_id) ON DELETE CASCADE,
    permission_type smallint NOT NULL,
    is_role bit NOT NULL,
    is_deny bit NOT NULL,
    grantor_sid varbinary(85) NOT NULL,
    CONSTRAINT pk_folder_permissions PRIMARY KEY (object_id, permission_type, sid)
);

CREATE TABLE internal.project_permissions (
    id bigint IDENTITY(1, 1) NOT NULL,
    sid varbinary(85) NOT NULL,
    object_id bigint NOT NULL
        CONSTRAINT fk_project_permissions_object REFERENCES internal.projects (project_id) ON DELETE CASCADE,
    permission_type smallint NOT NULL,
    is_role bit NOT NULL,
    is_deny bit NOT NULL,
    grantor_sid varbinary(85) NOT NULL,
    CONSTRAINT pk_project_permissions PRIMARY KEY (object_id, permission_type, sid)
);

CREATE TABLE internal.environment_permissions (
    id bigint IDENTITY(1, 1) NOT NULL,
    sid varbinary(85) NOT NULL,
    object_id bigint NOT NULL
        CONSTRAINT fk_environment_permissions_object REFERENCES internal.environments (environment_id) ON DELETE CASCADE,
    permission_type smallint NOT NULL,
    is_role bit NOT NULL,
    is_deny bit NOT NULL,
    grantor_sid varbinary(85) NOT NULL,
    CONSTRAINT pk_environment_permissions PRIMARY KEY (object_id, permission_type, sid)
);

CREATE TABLE internal.operation_permissions (
    id bigint IDENTITY(1, 1) NOT NULL,
    sid varbinary(85) NOT NULL,
    object_id bigint NOT NULL
        CONSTRAINT fk_operation_permissions_object REFERENCES internal.operations (operation_id) ON DELETE CASCADE,
    permission_type smallint NOT NULL,
    is_role bit NOT NULL,
    is_deny bit NOT NULL,
    grantor_sid varbinary(85) NOT NULL,
    CONSTRAINT pk_operation_permissions PRIMARY KEY (object_id, permission_type, sid)
);
