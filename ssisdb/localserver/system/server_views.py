"""The system views and functions that tell of the server: its version, host and settings."""

import os
import platform
import socket
from collections.abc import Iterator
from typing import Any

from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.system import messages
from ssisdb.localserver.system.listing import as_variant, property_of
from ssisdb.localserver.system.registry import Record, empty_view, scalar, view
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import canonical_name, fold
from ssisdb.localserver.values.types import DEFAULT_COLLATION, Value

# The version whose language and wire protocol the local server follows.
MAJOR, BUILD = 16, 1000
VERSION = f"{MAJOR}.0.{BUILD}.0"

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
_CONFIGURATION = {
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


@scalar("COLLATIONPROPERTY", "sql_variant", "sysname", "sysname")
def _collation_property(_: Frame, name: str | None, wanted: str | None) -> Value:
    try:
        kind = t.sensitivity(canonical_name(name or ""))
    except NotSupported:
        raise
    except CompileError:  # there is no such collation
        return None
    style = 0 if kind == "bin" else 196608 + kind.startswith("ci") + 2 * kind.endswith("ai")
    return as_variant({"codepage": 1252, "lcid": 1033, "comparisonstyle": style, "version": 0}.get(fold(wanted or "")))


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
    for name, (id, value, description) in _CONFIGURATION.items():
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
empty_view("availability_groups", "group_id uniqueidentifier, name sysname")
empty_view("server_triggers", "name sysname, object_id int, is_disabled bit")
empty_view("credentials", "credential_id int, name sysname, credential_identity nvarchar(4000)")
