"""What a task implements, and what the runtime gives it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from ssisdb.cancellation import Cancellation
from ssisdb.dtsx.model import Executable, Package, Result
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError
from ssisdb.runtime.events import DataTap, Report, Source
from ssisdb.settings import Settings

if TYPE_CHECKING:
    from ssisdb.connections.database import Database
    from ssisdb.connections.manager import ConnectionManager
    from ssisdb.connections.paths import PathMap
    from ssisdb.connections.pool import Transaction
    from ssisdb.runtime.variables import Scope, Slot


class TaskContext(Protocol):
    """One task's view of the execution. Its methods may be called from any thread."""

    definition: Executable
    properties: Properties  # with overrides and property expressions applied; a component's are `[Name].[Property]`
    variables: "Scope"
    settings: Settings
    paths: "PathMap"
    cancellation: Cancellation
    resources: ExitStack  # closed when the execution ends
    locale_id: int
    transaction: "Transaction | None"
    execution_value: object  # set by the task; goes to ExecValueVariable and the statistics

    @property
    def source(self) -> Source: ...

    @property
    def data_taps(self) -> Sequence[DataTap]:
        """The taps on this task."""

    def now(self) -> datetime:
        """The time in the execution's time zone, with its offset."""

    def connection(self, reference: str) -> "ConnectionManager":
        """Find a connection manager of the package or project by id or name."""

    def connection_names(self) -> Sequence[str]: ...

    def set_connection_property(self, reference: str, name: str, value: str) -> None: ...

    def database(self, reference: str) -> AbstractContextManager["Database"]:
        """Borrow a database connection, inside this task's transaction if it has one."""

    def error(self, text: str, code: int = ..., subcomponent: str = "") -> None:
        """Raise OnError and go on. A task that cannot go on raises SsisError instead."""

    def warning(self, text: str, code: int = 0, subcomponent: str = "") -> None: ...

    def information(self, text: str, code: int = 0, subcomponent: str = "") -> None: ...

    def progress(self, text: str, percent: int, subcomponent: str = "") -> None: ...

    def custom(self, text: str, code: int = 0, subcomponent: str = "") -> None: ...

    def log(self, name: str, text: str, code: int = 0) -> None:
        """Write an entry, such as a ScriptTaskLogEntry, to the log providers that want it."""

    def report(self, report: Report) -> None:
        """Send a phase, a row count or counters to the sink."""

    def project_package(self, file_name: str) -> Package: ...

    def child_problems(self, package: Package) -> Sequence[SsisError]: ...

    def run_child(self, package: Package, parameters: Mapping[str, "Slot"]) -> Result: ...


class Task(ABC):
    """One instance serves every run of a task in an execution, so it may keep what it compiled."""

    def __init__(self, definition: Executable) -> None:
        self.definition = definition

    def check(self, context: TaskContext) -> Iterable[SsisError]:
        """Yield every problem that shows without touching a server or a file; raising one also counts.

        `ssisdb check` and validation both call this. Unsupported refuses the package before anything runs, even
        under DelayValidation. SettingNeeded does not make a package unrunnable.
        """
        return ()

    def validate(self, context: TaskContext) -> None:  # noqa: B027
        """Check what needs a server or a file. Called once: before the package runs, or later if delayed."""

    @abstractmethod
    def execute(self, context: TaskContext) -> Result | None:
        """Do the work. Fail by raising SsisError, or by returning FAILURE once the errors are reported."""
