"""The system views and functions that tell of databases and their files."""

from collections.abc import Iterator
from contextlib import suppress

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import MASTER, TEMPDB, DatabaseRecord, Key
from ssisdb.localserver.security.keys import MASTER_KEY_ID
from ssisdb.localserver.system.listing import as_variant, property_of
from ssisdb.localserver.system.registry import Record, scalar, under_old_names, view
from ssisdb.localserver.values.types import Value

_COMPATIBILITY = 160


def _access(record: DatabaseRecord) -> str:
    return next((mode for mode in ("SINGLE_USER", "RESTRICTED_USER") if mode in record.options), "MULTI_USER")


@scalar("DATABASEPROPERTYEX", "sql_variant", "sysname", "sysname")
def _database_property(frame: Frame, name: str | None, wanted: str | None) -> Value:
    record = frame.server.named(DatabaseRecord, name or "")
    if record is None:
        return None
    known = {
        "collation": record.collation,
        "status": "OFFLINE" if "OFFLINE" in record.options else "ONLINE",
        "updateability": "READ_ONLY" if "READ_ONLY" in record.options else "READ_WRITE",
        "useraccess": _access(record),
        "recovery": record.options.get("RECOVERY", "SIMPLE"),
        "isrecursivetriggersenabled": record.options.get("RECURSIVE_TRIGGERS") == "ON",
        "lcid": 1033,
        "version": 957,
        **dict.fromkeys(("isautoclose", "isautoshrink", "isinstandby", "isfulltextenabled", "ispublished"), 0),
    }
    return as_variant(property_of(known, wanted, "is comparisonstyle sqlsortorder lastgoodcheck"))


def _opens_master_key(frame: Frame, record: DatabaseRecord) -> bool:
    with suppress(SqlError):  # it has just been dropped
        key = frame.context.catalog(record.id).get(Key, MASTER_KEY_ID)
        return key is not None and any(kind == "SERVICE" for kind, _, _ in key.copies)
    return False


@view(
    "databases",
    """name sysname, database_id int, source_database_id int, owner_sid varbinary(85), create_date datetime,
    compatibility_level tinyint, collation_name sysname, user_access tinyint, user_access_desc nvarchar(60),
    is_read_only bit, is_auto_close_on bit=0, is_auto_shrink_on bit=0, state tinyint, state_desc nvarchar(60),
    is_in_standby bit=0, snapshot_isolation_state tinyint, snapshot_isolation_state_desc nvarchar(60),
    is_read_committed_snapshot_on bit, recovery_model tinyint, recovery_model_desc nvarchar(60),
    is_recursive_triggers_on bit, is_fulltext_enabled bit=0, is_trustworthy_on bit=0, is_db_chaining_on bit=0,
    is_master_key_encrypted_by_server bit, is_published bit=0, is_distributor bit=0, is_broker_enabled bit=0,
    log_reuse_wait tinyint=0, log_reuse_wait_desc nvarchar(60)='NOTHING', is_cdc_enabled bit=0, is_encrypted bit=0,
    replica_id uniqueidentifier, group_database_id uniqueidentifier, containment tinyint=0,
    containment_desc nvarchar(60)='NONE', is_query_store_on bit=0""",
)
def _databases(frame: Frame, _: int) -> Iterator[Record]:
    context = frame.context
    sees_all = context.server_token.may("VIEW ANY DATABASE")
    for record in frame.server.all(DatabaseRecord):
        if not (sees_all or record.id in (MASTER, TEMPDB, context.database) or record.owner == context.login.sid):
            continue
        options, recovery = record.options, record.options.get("RECOVERY", "SIMPLE")
        level = options.get("COMPATIBILITY_LEVEL", "")
        yield {
            "name": record.name,
            "database_id": record.id,
            "owner_sid": record.owner,
            "create_date": record.created,
            "compatibility_level": int(level) if level.isdigit() else _COMPATIBILITY,
            "collation_name": record.collation,
            "user_access": ("MULTI_USER", "SINGLE_USER", "RESTRICTED_USER").index(_access(record)),
            "user_access_desc": _access(record),
            "is_read_only": "READ_ONLY" in options,
            "state": 6 if "OFFLINE" in options else 0,
            "state_desc": "OFFLINE" if "OFFLINE" in options else "ONLINE",
            "snapshot_isolation_state": options.get("ALLOW_SNAPSHOT_ISOLATION") == "ON",
            "snapshot_isolation_state_desc": options.get("ALLOW_SNAPSHOT_ISOLATION", "OFF"),
            "is_read_committed_snapshot_on": options.get("READ_COMMITTED_SNAPSHOT") == "ON",
            "recovery_model": {"FULL": 1, "BULK_LOGGED": 2}.get(recovery, 3),
            "recovery_model_desc": recovery,
            "is_master_key_encrypted_by_server": _opens_master_key(frame, record),
            "is_recursive_triggers_on": options.get("RECURSIVE_TRIGGERS") == "ON",
        }


@view(
    "sysdatabases", "name sysname, dbid smallint, sid varbinary(85), status int=0, crdate datetime, cmptlevel tinyint"
)
def _old_databases(frame: Frame, database: int) -> Iterator[Record]:
    for each in _databases(frame, database):
        yield under_old_names(
            each, dbid="database_id", sid="owner_sid", crdate="create_date", cmptlevel="compatibility_level"
        )


for _name in ("filegroups", "data_spaces"):
    view(
        _name,
        """name sysname='PRIMARY', data_space_id int=1, type char(2)='FG', type_desc nvarchar(60)='ROWS_FILEGROUP',
        is_default bit=1, is_system bit=0""",
    )(lambda *_: [{}])

_FILES = """file_id int=1, type tinyint=0, type_desc nvarchar(60)='ROWS', data_space_id int=1, name sysname,
    physical_name nvarchar(260), state tinyint=0, state_desc nvarchar(60)='ONLINE', size int, max_size int=-1"""


def _file(frame: Frame, record: DatabaseRecord) -> Record:
    path = frame.context.instance.folder.database_path(record.file)
    size = path.stat().st_size // 8192 if path.exists() else 0
    return {"database_id": record.id, "name": record.name, "physical_name": path.name, "size": size}


view("database_files", _FILES)(lambda frame, database: [_file(frame, frame.context.record(database))])
view("master_files", f"database_id int, {_FILES}")(
    lambda frame, _: [_file(frame, record) for record in frame.server.all(DatabaseRecord) if frame.context.sysadmin]
)


@view(
    "database_mirroring",
    "database_id int, mirroring_guid uniqueidentifier, mirroring_role tinyint, mirroring_state tinyint",
)
def _mirroring(frame: Frame, database: int) -> Iterator[Record]:
    """A database that is not mirrored has a row too."""
    return _databases(frame, database)
