"""The variables of the System namespace."""

import getpass
import platform
from collections.abc import Mapping
from datetime import datetime
from functools import cache

from ssisdb.datatypes.types import VariableType
from ssisdb.datatypes.variables import parse_value
from ssisdb.dtsx.model import Executable
from ssisdb.errors import SsisError
from ssisdb.runtime.events import EventName
from ssisdb.runtime.run import Run
from ssisdb.runtime.variables import Scope, Slot

CONTAINERS = frozenset({"Package", "Sequence", "ForLoop", "ForEachLoop", "EventHandler"})

_NO_DATE = datetime(1899, 12, 30)
_WRITABLE = {"Propagate", "Cancel"}
_TYPES = {
    str: VariableType.STRING,
    int: VariableType.INT32,
    bool: VariableType.BOOLEAN,
    datetime: VariableType.DATETIME,
}
_MESSAGE = {"ErrorCode": 0, "ErrorDescription": ""}
_OF_EVENT: Mapping[str, Mapping[str, object]] = {
    EventName.ERROR: {**_MESSAGE, "Cancel": False},
    EventName.WARNING: {**_MESSAGE, "Cancel": False},
    EventName.INFORMATION: _MESSAGE,
    EventName.PROGRESS: {
        "PercentComplete": 0,
        "ProgressCountLow": 0,
        "ProgressCountHigh": 0,
        "ProgressDescription": "",
    },
    EventName.VARIABLE_CHANGED: {
        "VariableID": "",
        "VariableDescription": "",
        "VariableName": "",
        "VariableValue": None,
    },
    EventName.TASK_FAILED: {"ExecutionValue": None},
    EventName.STATUS_CHANGED: {"ExecutionStatus": 0},
    EventName.QUERY_CANCEL: {"Cancel": False},
}


def whole_seconds(moment: datetime) -> datetime:
    """A time as the system variables and logs hold it."""
    return moment.replace(tzinfo=None, microsecond=0)


def add_system_variables(scope: Scope, definition: Executable, parent_id: str, run: Run) -> dict[str, Slot]:
    """Add those of this executable to its scope, and return them by name."""
    start = whole_seconds(run.now())
    values: dict[str, object] = {
        "LocaleID": scope.locale_id,
        "ContainerStartTime": start,
        "ParentContainerGUID": parent_id,
    }
    if definition.kind not in CONTAINERS:
        values |= {
            "TaskName": definition.name,
            "TaskID": definition.id,
            "CreationName": definition.creation_name,
            "TaskTransactionOption": definition.properties.integer("TransactionOption", 1),
        }
    if definition.kind == "Package":
        values |= _of_package(definition, run) | {"StartTime": start}
    elif definition.kind == "EventHandler":
        values |= dict.fromkeys(["SourceName", "SourceID", "SourceDescription", "SourceParentGUID"], "")
        values |= {"Propagate": True, "EventHandlerStartTime": start, **_OF_EVENT.get(definition.name, {})}
    slots = {}
    for name, value in values.items():
        kind = VariableType.INT64 if name == "ServerExecutionID" else _TYPES.get(type(value), VariableType.OBJECT)
        slots[name] = scope.add(Slot("System", name, kind, value, read_only=name not in _WRITABLE))
    return slots


def _of_package(package: Executable, run: Run) -> dict[str, object]:
    saved = package.properties
    return {
        **{name: saved.text(name) for name in ("VersionGUID", "CreatorName", "CreatorComputerName", "VersionComments")},
        "VersionMajor": saved.integer("VersionMajor", 1),
        "VersionMinor": saved.integer("VersionMinor"),
        "VersionBuild": saved.integer("VersionBuild"),
        "PackageName": package.name,
        "PackageID": package.id,
        "CreationDate": _creation_date(saved.text("CreationDate")),
        "ExecutionInstanceGUID": run.guid,
        "ServerExecutionID": run.request.execution_id,
        "MachineName": machine_name(),
        "UserName": run.request.user_name or account_name(),
        "FailedConfigurations": "",
        "ProductVersion": "16.0.1000.6",
        "LastModifiedProductVersion": saved.text("LastModifiedProductVersion"),
        "CancelEvent": 0,
        "InteractiveMode": False,
        "OfflineMode": False,
        "IgnoreConfigurationsOnLoad": False,
    }


def _creation_date(text: str) -> object:
    try:
        return parse_value(text, VariableType.DATETIME)
    except SsisError:
        return _NO_DATE  # Generated packages leave it out.


@cache
def machine_name() -> str:
    return platform.node().partition(".")[0].upper()


@cache
def account_name() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = "ssisdb"  # A container may run under an id that has no name.
    return f"{machine_name()}\\{user}"
