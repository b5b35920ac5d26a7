"""The components and paths of a Data Flow Task.

Lineage ids are numbers in every format, also inside properties and expressions (`#12`).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from ssisdb.datatypes.types import DataType
from ssisdb.dtsx.properties import Properties


class Disposition(Enum):
    NOT_USED = "NotUsed"
    FAIL = "FailComponent"
    IGNORE = "IgnoreFailure"
    REDIRECT = "RedirectRow"


@dataclass(frozen=True, kw_only=True)
class ExternalColumn:
    name: str
    type: DataType
    properties: Properties = field(default_factory=Properties)


@dataclass(frozen=True, kw_only=True)
class Column:
    """An output column, or an input column with the lineage id, name and type of the column that feeds it."""

    id: int
    lineage_id: int
    name: str
    type: DataType
    properties: Properties = field(default_factory=Properties)
    external: ExternalColumn | None = None
    on_error: Disposition = Disposition.NOT_USED
    on_truncation: Disposition = Disposition.NOT_USED
    writable: bool = False
    sort_key_position: int = 0
    comparison_flags: int = 0
    special_flags: int = 0  # 1 ErrorCode, 2 ErrorColumn


@dataclass(frozen=True, kw_only=True)
class Port:
    """An input or an output of a component."""

    id: int
    name: str
    columns: tuple[Column, ...] = ()
    external_columns: tuple[ExternalColumn, ...] = ()
    properties: Properties = field(default_factory=Properties)
    on_error: Disposition = Disposition.NOT_USED
    on_truncation: Disposition = Disposition.NOT_USED
    is_error_output: bool = False
    is_sorted: bool = False
    synchronous_input: int | None = None
    exclusion_group: int = 0


@dataclass(frozen=True, kw_only=True)
class Component:
    id: int
    name: str
    # A key of the component registry: the 2014+ class id without "Microsoft.", such as OLEDBSource.
    # For a component we do not know: its name for people where the loader has one, else the saved class id.
    kind: str
    properties: Properties = field(default_factory=Properties)
    connections: Mapping[str, str] = field(default_factory=dict)  # role -> the id or name of a connection manager
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    locale_id: int | None = None
    validate_external_metadata: bool = True
    details: object = None  # a script


@dataclass(frozen=True, kw_only=True)
class Path:
    name: str
    id_string: str  # Paths[Source.Output], as data taps and statistics name it
    output: int  # ids of ports
    input: int


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    components: tuple[Component, ...] = ()
    paths: tuple[Path, ...] = ()
