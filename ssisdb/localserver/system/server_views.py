"""The system views and functions that tell of the server: its version, databases, sessions and settings."""

import os
import platform
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.settings import ISOLATION_LEVELS
from ssisdb.localserver.records import MASTER, TEMPDB, DatabaseRecord, Key
from ssisdb.localserver.security.keys import MASTER_KEY_ID
from ssisdb.localserver.system import messages
from ssisdb.localserver.system.listing import as_variant, property_of
from ssisdb.localserver.system.registry import Record, empty_view, scalar, view
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import canonical_name, fold
from ssisdb.localserver.values.types import DEFAULT_COLLATION, Value

# The version whose language and wire protocol the local server follows.
MAJOR, BUILD = 16, 1000
VERSION = f"{MAJOR}.0.{BUILD}.0"
COMPATIBILITY = 160

_HOST = socket.gethostname()
_PROPERTIES: dict[str, Any] = {
    "productversion": VERSION,
    "resourceversion": VERSION,
    "productmajorversion": str(MAJOR),
    "productminorversion": "0",
    "productbuild": str(BUILD),
    "productlevel": "RTM",
    "edition": "Developer Edition (64-bit)",
    "editionid": -2117995310,
    "engineedition": 3,
    "collation": DEFAULT_COLLATION,
    "lcid": 1033,
    "comparisonstyle": 196609,
    "sqlcharset": 1,
    "sqlcharsetname": "iso_1",
    "sqlsortorder": 52,
    "sqlsortordername": "nocase_iso",
    "licensetype": "DISABLED",
    "pathseparator": "/",
    "processid": os.getpid(),
    **dict.fromkeys(("machinename", "servername", "computernamephysicalnetbios"), _HOST),
    **dict.fromkeys(("isclustered", "ishadrenabled", "issingleuser", "isintegratedsecurityonly", "islocaldb"), 0),
    **dict.fromkeys(("isfulltextinstalled", "isxtpsupported", "ispolybaseinstalled", "filestreameffectivelevel"), 0),
}
# Each option's id, value and description.
CONFIGURATION = {
    "nested triggers": (115, 1, "Allow triggers to be invoked within triggers"),
    "default language": (124, 0, "default language"),
    "two digit year cutoff": (1127, 2049, "two digit year cutoff"),
    "show advanced options": (518, 1, "show advanced options"),
    "user options": (1534, 0, "user options"),
    "max degree of parallelism": (1539, 1, "maximum degree of parallelism"),
    "clr enabled": (1562, 0, "CLR user code execution enabled in the server"),
    "Agent XPs": (16384, 0, "Enable or disable Agent XPs"),
    "xp_cmdshell": (16390, 0, "Enable or disable command shell"),
}

scalar("@@SERVERNAME", "sysname")(lambda _: _HOST)
scalar("@@SERVICENAME", "sysname")(lambda _: "MSSQLSERVER")
scalar("@@MICROSOFTVERSION", "int")(lambda _: MAJOR << 24 | BUILD)
scalar("@@VERSION", "nvarchar(300)")(lambda _: f"Microsoft SQL Server 2022 (ssisdb local server) - {VERSION} (X64)")
scalar("FULLTEXTSERVICEPROPERTY", "int", "sysname")(lambda _, name: 0)


@scalar("SERVERPROPERTY", "sql_variant", "sysname")
def _server_property(_: Frame, name: str | None) -> Value:
    return as_variant(property_of(_PROPERTIES, name, "instancedefault buildclrversion collationid resourcelastupdate"))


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


@scalar("COLLATIONPROPERTY", "sql_variant", "sysname", "sysname")
def _collation_property(_: Frame, name: str | None, wanted: str | None) -> Value:
    if name is None:
        return None
    kind = t.sensitivity(canonical_name(name))
    style = 0 if kind == "bin" else 196608 + kind.startswith("ci") + 2 * kind.endswith("ai")
    return as_variant({"codepage": 1252, "lcid": 1033, "comparisonstyle": style, "version": 0}.get(fold(wanted or "")))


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
            "compatibility_level": int(level) if level.isdigit() else COMPATIBILITY,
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
    names = {"name": "name", "dbid": "database_id", "sid": "owner_sid", "crdate": "create_date"}
    for each in _databases(frame, database):
        yield {old: each[new] for old, new in names.items()} | {"cmptlevel": each["compatibility_level"]}


def _visible_sessions(frame: Frame) -> list[Context]:
    context = frame.context
    return list(context.instance.sessions.values()) if context.server_token.may("VIEW SERVER STATE") else [context]


def _session(session: Context) -> dict[str, Any]:
    blocker = session.instance.locks.blocker(session.locker)
    return {
        "session_id": session.id,
        "login_time": session.client.connected,
        "connect_time": session.client.connected,
        "encrypt_option": "TRUE" if session.client.encrypted else "FALSE",
        "host_name": session.client.host,
        "program_name": session.client.application,
        "host_process_id": session.client.process_id,
        "security_id": session.login.sid,
        "login_name": session.login.name,
        "original_login_name": session.login.name,
        "status": "running" if session.busy.locked() else "sleeping",
        "context_info": session.context_info,
        "text_size": session.settings.textsize,
        "date_format": session.settings.dateformat,
        "date_first": session.settings.datefirst,
        "transaction_isolation_level": ISOLATION_LEVELS.index(session.settings.isolation) + 1,
        "lock_timeout": session.settings.lock_timeout,
        "deadlock_priority": session.settings.deadlock_priority,
        "database_id": session.database,
        "open_transaction_count": session.transaction.count,
        "blocking_session_id": blocker,
        "wait_type": "LCK_M_X" if blocker else None,
        **{name.lower(): True for name in session.switches},
    }


_SESSION_OPTIONS = """context_info varbinary(128), text_size int, language sysname='us_english',
    date_format nvarchar(3), date_first smallint, quoted_identifier bit=0, arithabort bit=0, ansi_null_dflt_on bit=0,
    ansi_warnings bit=0, ansi_padding bit=0, ansi_nulls bit=0, concat_null_yields_null bit=0,
    transaction_isolation_level smallint, lock_timeout int, deadlock_priority int, database_id smallint,
    open_transaction_count int"""


@view(
    "dm_exec_sessions",
    f"""session_id smallint, login_time datetime, host_name sysname, program_name sysname, host_process_id int,
    security_id varbinary(85), login_name sysname, status nvarchar(30), is_user_process bit=1,
    original_login_name sysname, {_SESSION_OPTIONS}""",
)
def _sessions(frame: Frame, _: int) -> Iterator[Record]:
    return map(_session, _visible_sessions(frame))


@view(
    "dm_exec_requests",
    f"""session_id smallint, request_id int=0, status nvarchar(30), blocking_session_id smallint,
    wait_type nvarchar(60), {_SESSION_OPTIONS}""",
)
def _requests(frame: Frame, _: int) -> Iterator[Record]:
    running = (_session(session) for session in _visible_sessions(frame) if session.busy.locked())
    return (each | {"status": "suspended"} if each["wait_type"] else each for each in running)


view(
    "dm_exec_connections",
    """session_id int, connect_time datetime, net_transport nvarchar(40)='TCP', protocol_type nvarchar(40)='TSQL',
    encrypt_option nvarchar(40), auth_scheme nvarchar(40)='SQL'""",
)(_sessions)


@view(
    "sysprocesses",
    """spid smallint, blocked smallint, dbid smallint, login_time datetime, open_tran smallint, status nchar(30),
    hostname nchar(128), program_name nchar(128), loginame nchar(128)""",
)
def _processes(frame: Frame, database: int) -> Iterator[Record]:
    names = {"spid": "session_id", "blocked": "blocking_session_id", "dbid": "database_id", "hostname": "host_name"}
    names |= {"open_tran": "open_transaction_count", "loginame": "login_name"}
    return ({**each, **{old: each[new] for old, new in names.items()}} for each in _sessions(frame, database))


@view(
    "dm_os_host_info",
    """host_platform nvarchar(256)='Linux', host_distribution nvarchar(256), host_release nvarchar(256),
    host_service_pack_level nvarchar(256)='', host_sku int, os_language_version int=0,
    host_architecture nvarchar(256)""",
)
def _host(*_: object) -> list[Record]:
    system = platform.uname()
    return [{"host_distribution": system.system, "host_release": system.release, "host_architecture": system.machine}]


@view("dm_os_sys_info", "cpu_count int, sqlserver_start_time datetime")
def _system(frame: Frame, _: int) -> list[Record]:
    return [{"cpu_count": os.cpu_count(), "sqlserver_start_time": frame.context.instance.started}]


@view(
    "configurations",
    """configuration_id int, name nvarchar(35), value sql_variant, minimum sql_variant, maximum sql_variant,
    value_in_use sql_variant, description nvarchar(255), is_dynamic bit=1, is_advanced bit=0""",
)
def _configurations(*_: object) -> Iterator[Record]:
    for name, (id, value, description) in CONFIGURATION.items():
        values = dict.fromkeys(("value", "minimum", "maximum", "value_in_use"), as_variant(value))
        yield {"configuration_id": id, "name": name, "description": description, **values}


@view(
    "messages",
    "message_id int, language_id smallint=1033, severity tinyint, is_event_logged bit=0, text nvarchar(2048)",
)
def _messages(frame: Frame, _: int) -> Iterator[Record]:
    return (
        {"message_id": each.id, "severity": each.severity, "text": each.text} for each in messages.every(frame.server)
    )


view(
    "servers",
    """server_id int=0, name sysname, product sysname='SQL Server', provider sysname='SQLNCLI',
    data_source nvarchar(4000), is_linked bit=0""",
)(lambda *_: [{"name": _HOST, "data_source": _HOST}])
view(
    "syslanguages",
    """langid smallint=0, dateformat nchar(3)='mdy', datefirst tinyint=7, name sysname='us_english',
    alias sysname='English', lcid int=1033, msglangid smallint=1033""",
)(lambda *_: [{}])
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
empty_view("availability_groups", "group_id uniqueidentifier, name sysname")
empty_view(
    "database_mirroring",
    "database_id int, mirroring_guid uniqueidentifier, mirroring_role tinyint, mirroring_state tinyint",
)
empty_view("server_triggers", "name sysname, object_id int, is_disabled bit")
empty_view("credentials", "credential_id int, name sysname, credential_identity nvarchar(4000)")
