"""A package and its project, whatever format they were saved in. Ids are upper-case GUIDs in braces."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from ssisdb.datatypes.types import DataType, VariableType
from ssisdb.dtsx.properties import Properties


class Result(IntEnum):
    SUCCESS = 0
    FAILURE = 1
    COMPLETION = 2
    CANCELED = 3


class EvalOp(IntEnum):
    EXPRESSION = 1
    CONSTRAINT = 2
    BOTH = 3
    EITHER = 4


@dataclass(frozen=True, kw_only=True)
class Variable:
    name: str
    type: VariableType
    value: object  # bool, int, float, Decimal, datetime or str; None for Object and DBNull
    namespace: str = "User"
    id: str = ""
    description: str = ""
    expression: str | None = None  # only with EvaluateAsExpression
    read_only: bool = False
    raise_changed_event: bool = False


@dataclass(frozen=True, kw_only=True)
class Parameter:
    name: str
    type: VariableType
    value: object = field(repr=False)  # None when it was not saved or cannot be read
    id: str = ""
    description: str = ""
    required: bool = False
    sensitive: bool = False
    sealed: bool = False  # a value was saved, under a key that we do not have

    @property
    def variable_id(self) -> str:
        """The id by which data flows name it: its own, with the bits of the second group inverted."""
        return re.sub(r"(?<=^\{\w{8}-)[0-9A-F]{4}", lambda group: f"{int(group[0], 16) ^ 0xFFFF:04X}", self.id)


@dataclass(frozen=True, kw_only=True)
class FlatFileColumn:
    name: str
    type: DataType
    id: str = ""
    delimiter: str = ""
    width: int = 0
    text_qualified: bool = True


@dataclass(frozen=True, kw_only=True)
class Connection:
    name: str
    id: str
    kind: str  # the creation name up to its colon: OLEDB, ADO.NET, ODBC, FLATFILE, FILE, EXCEL, SMTP...
    creation_name: str = ""
    properties: Properties = field(default_factory=Properties)  # ConnectionString, RetainSameConnection, Password...
    expressions: Mapping[str, str] = field(default_factory=dict)
    columns: tuple[FlatFileColumn, ...] = ()
    sealed: tuple[str, ...] = ()  # properties saved under a key that we do not have
    details: object = None


@dataclass(frozen=True, kw_only=True)
class PrecedenceConstraint:
    source: str  # names of executables in the same container
    target: str
    value: Result = Result.SUCCESS
    operation: EvalOp = EvalOp.CONSTRAINT
    expression: str = ""
    logical_and: bool = False


@dataclass(frozen=True, kw_only=True)
class VariableMapping:
    variable: str
    index: int


@dataclass(frozen=True, kw_only=True)
class Enumerator:
    kind: str  # File, Item, ADO, FromVariable or NodeList; else the saved creation name
    properties: Properties = field(default_factory=Properties)
    expressions: Mapping[str, str] = field(default_factory=dict)
    items: tuple[tuple[object, ...], ...] = ()
    mappings: tuple[VariableMapping, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Executable:
    """A package, container, event handler or task."""

    name: str  # for an event handler, its event: OnError...
    id: str
    # Package, Sequence, ForLoop, ForEachLoop, EventHandler, or a key of the task registry.
    # For a task we do not know: its name for people where the loader has one, else the saved creation name.
    kind: str
    path: str  # \Package\Loop\Task; under a handler \Package\Task.EventHandlers[OnError]\Log
    creation_name: str = ""
    # Description, Disable, DelayValidation, MaximumErrorCount, FailParentOnFailure, FailPackageOnFailure,
    # ForceExecutionResult, DisableEventHandlers, TransactionOption, IsolationLevel, LocaleID, ExecValueVariable,
    # MaxConcurrentExecutables, InitExpression, EvalExpression, AssignExpression, SaveCheckpoints, CheckpointFileName,
    # CheckpointUsage, EnableConfigurations, LoggingMode, the package's Version* and Creat*; and the task's own.
    properties: Properties = field(default_factory=Properties)
    expressions: Mapping[str, str] = field(default_factory=dict)
    variables: tuple[Variable, ...] = ()
    children: tuple["Executable", ...] = ()
    constraints: tuple[PrecedenceConstraint, ...] = ()
    handlers: tuple["Executable", ...] = ()
    enumerator: Enumerator | None = None
    logged_events: frozenset[str] = frozenset()
    log_providers: tuple[str, ...] = ()  # ids of the selected providers
    details: object = None  # what of a task is no property: bindings, a pipeline, a script

    def walk(self) -> Iterator["Executable"]:
        yield self
        for inner in (*self.children, *self.handlers):
            yield from inner.walk()


class ConfigurationKind(IntEnum):
    PARENT_VARIABLE = 0
    XML_FILE = 1
    ENVIRONMENT_VARIABLE = 2
    REGISTRY = 3
    INDIRECT_PARENT_VARIABLE = 4
    INDIRECT_XML_FILE = 5
    INDIRECT_REGISTRY = 6
    SQL_SERVER = 7
    INDIRECT_SQL_SERVER = 8


@dataclass(frozen=True, kw_only=True)
class Configuration:
    name: str
    kind: ConfigurationKind
    source: str
    target: str = ""


@dataclass(frozen=True, kw_only=True)
class LogProvider:
    name: str
    id: str
    kind: str  # Text, XML, SQLServer, EventLog; else the saved creation name
    properties: Properties = field(default_factory=Properties)  # ConfigString names the connection
    expressions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Package:
    file_name: str  # Load.dtsx
    root: Executable
    format_version: int = 8
    parameters: tuple[Parameter, ...] = ()
    connections: tuple[Connection, ...] = ()
    configurations: tuple[Configuration, ...] = ()
    log_providers: tuple[LogProvider, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Project:
    name: str
    # By file name, in any case. A package is parsed when first asked for, so a broken one raises only then.
    packages: Mapping[str, Package] = field(default_factory=dict)
    parameters: tuple[Parameter, ...] = ()
    connections: tuple[Connection, ...] = ()
    properties: Properties = field(default_factory=Properties)  # ID, Description, Version*, Creat*, FormatVersion
    entry_points: frozenset[str] = frozenset()  # file names
