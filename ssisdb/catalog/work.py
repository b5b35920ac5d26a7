"""What the catalog hands to an agent. All of it can be pickled for a worker process."""

from dataclasses import dataclass, field
from datetime import timedelta

from ssisdb.catalog.codes import ObjectType
from ssisdb.datatypes.types import VariableType


@dataclass(frozen=True, slots=True)
class ParameterValue:
    """A value that replaces the design default. Names that start with CM. set a connection manager's property."""

    scope: ObjectType  # PROJECT or PACKAGE
    name: str
    type: VariableType
    value: object = field(repr=False)  # already of that type
    sensitive: bool = False
    untrusted: bool = False  # set by a caller who may execute the project, but not modify it
    replaced: object = field(default=None, repr=False)  # if untrusted: the server or environment value, if any


@dataclass(frozen=True, slots=True)
class Override:
    path: str
    value: str = field(repr=False)
    sensitive: bool = False


@dataclass(frozen=True, slots=True)
class Tap:
    task: str  # a package path, or an id in braces
    path_id_string: str
    file_name: str  # without any folder
    max_rows: int


@dataclass(frozen=True, slots=True)
class Logging:
    """The bits of a customized logging level; the built-in levels are expressed in them too."""

    events: int
    profile: int
    path_totals: bool = False  # for the dashboard: the rows on each path of a data flow, summed


@dataclass(frozen=True, kw_only=True)
class Work:
    id: int  # the operation's
    folder_name: str
    project_name: str
    offset: timedelta  # the server's, from UTC: messages carry the server's local time


@dataclass(frozen=True, kw_only=True)
class Execution(Work):
    version: int  # for Queue.project
    package_name: str
    user_name: str
    logging: Logging
    parent_id: int | None = None  # the execution whose package started this one
    values: tuple[ParameterValue, ...] = ()
    overrides: tuple[Override, ...] = ()
    taps: tuple[Tap, ...] = ()

    @property
    def secrets(self) -> list[str]:
        given: tuple[ParameterValue | Override, ...] = (*self.values, *self.overrides)
        return [str(item.value) for item in given if item.sensitive]


@dataclass(frozen=True, slots=True)
class ValidationTarget:
    """One package with one environment."""

    id: int
    package_name: str
    values: tuple[ParameterValue, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Validation(Work):
    """Its targets leave out those that the catalog has already failed for a missing variable or value."""

    version: int
    logging: Logging
    targets: tuple[ValidationTarget, ...] = ()

    @property
    def secrets(self) -> list[str]:
        return [str(value.value) for target in self.targets for value in target.values if value.sensitive]


@dataclass(frozen=True, kw_only=True)
class Deployment(Work):
    stream: bytes = field(repr=False)  # the new .ispac; or the current one, if `packages` are to be added to it
    packages: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Batch:
    """Rows for one operation: a JSON array under the name of each parameter of ssis_queue.write_batch."""

    rows: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.rows)


@dataclass(frozen=True, kw_only=True)
class Described:
    """A deployment that has been read: the arguments of ssis_queue.finish_deployment."""

    stream: bytes | None = field(repr=False)  # None if the one that was sent is to be stored as it is
    secret_stream: bytes | None = field(repr=False)  # the one to run, if `stream` had to be cleared of secrets
    description: str
    packages: str  # JSON arrays
    parameters: str = field(repr=False)
    warnings: str
