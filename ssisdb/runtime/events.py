"""What a running package reports, and the sink that it reports to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ssisdb.dtsx.model import Result


class EventName(StrEnum):
    PRE_VALIDATE = "OnPreValidate"
    POST_VALIDATE = "OnPostValidate"
    PRE_EXECUTE = "OnPreExecute"
    POST_EXECUTE = "OnPostExecute"
    ERROR = "OnError"
    WARNING = "OnWarning"
    INFORMATION = "OnInformation"
    PROGRESS = "OnProgress"
    TASK_FAILED = "OnTaskFailed"
    STATUS_CHANGED = "OnExecStatusChanged"
    QUERY_CANCEL = "OnQueryCancel"
    VARIABLE_CHANGED = "OnVariableValueChanged"
    CUSTOM = "OnCustomEvent"
    DIAGNOSTIC = "Diagnostic"


@dataclass(frozen=True, slots=True)
class Source:
    """One run of an executable."""

    name: str
    id: str
    kind: str
    package_name: str
    package_path: str
    execution_path: str


@dataclass(frozen=True, slots=True)
class ContextItem:
    """The state of an executable, variable or connection when an error arose."""

    depth: int
    kind: str  # an executable's kind, Variable or Connection
    name: str
    id: str
    package_path: str
    values: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Event:
    name: EventName
    source: Source
    time: datetime
    text: str = ""
    code: int = 0  # an unsigned HRESULT
    subcomponent: str = ""
    context: Sequence[ContextItem] = ()


@dataclass(frozen=True, slots=True)
class Finished:
    source: Source
    start: datetime
    end: datetime
    result: Result
    value: object = None


@dataclass(frozen=True, slots=True)
class Phase:
    source: Source
    component: str
    phase: str  # Validate, PreExecute, PrimeOutput, ProcessInput or PostExecute
    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class RowsSent:
    """One batch on one path of a data flow."""

    source: Source
    path_id_string: str
    path_name: str
    from_component: str
    to_component: str
    rows: int
    time: datetime


@dataclass(frozen=True, slots=True)
class Counters:
    """What a data flow adds to the execution's performance counters: Rows read, Rows written..."""

    source: Source
    values: Mapping[str, int]


Report = Event | Finished | Phase | RowsSent | Counters


@dataclass(frozen=True, slots=True)
class DataTap:
    task: str  # the package path or the id of a Data Flow Task
    path_id_string: str
    file: str  # a local path
    max_rows: int = -1


class Sink:
    """Takes reports from any thread. This one drops them."""

    def wants(self, name: EventName) -> bool:
        return False

    def wants_context(self, name: EventName) -> bool:
        return False

    def write(self, report: Report) -> None:
        """Events arrive only if wanted; all other reports always do."""
