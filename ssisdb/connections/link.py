"""What a driver's connection offers, whichever driver it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntEnum
from typing import TYPE_CHECKING

from ssisdb.cancellation import Cancellation
from ssisdb.connections.statement import Statement, name_parts, parse_statement
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.datatypes.variables import DB_NULL, value_type
from ssisdb.errors import SsisError

if TYPE_CHECKING:
    import polars as pl

CANNOT_CONNECT = 0xC020801C
DATABASE_ERROR = 0xC0202009
LOGIN_SECONDS = 15
MAX_PARAMETERS = 2000  # of one request; SQL Server takes 2,100


class Isolation(IntEnum):
    UNSPECIFIED = -1
    CHAOS = 16
    READ_UNCOMMITTED = 256
    READ_COMMITTED = 4096
    REPEATABLE_READ = 65536
    SERIALIZABLE = 1048576
    SNAPSHOT = 16777216


class ConnectError(SsisError):
    """No connection was made. `number` is the server's error number, or 0 if it gave none."""

    def __init__(self, message: str, number: int = 0) -> None:
        super().__init__(message, CANNOT_CONNECT)
        self.number = number


class DatabaseError(SsisError):
    """What a server or its driver refused."""

    def __init__(
        self, message: str, number: int = 0, *, severity: int = 16, integrity: bool = False, of_data: bool = False
    ) -> None:
        super().__init__(message, DATABASE_ERROR)
        self.number = number
        self.severity = severity  # the highest, if there were several errors
        self.integrity = integrity  # a constraint was broken
        self.of_data = of_data or integrity  # some row's values are the cause, so other rows may do


class ConnectionFailure(SsisError):
    """The connection was lost or timed out, so nothing is known of the work. It is never one row's error."""

    def __init__(self, message: str) -> None:
        super().__init__(message, DATABASE_ERROR)


@dataclass(frozen=True, slots=True)
class Parameter:
    type: DataType  # a length or precision of 0 is taken from the value
    value: object = None  # in the Python form of its type
    name: str = ""  # `@name`; without one it goes to the next `?`
    output: bool = False

    @classmethod
    def of(cls, value: object, name: str = "") -> "Parameter":
        """An input parameter of the type that its value has by itself."""
        if isinstance(value, Decimal):
            return cls(DataType(Kind.NUMERIC), value, name)
        if value is None or value is DB_NULL:
            return cls(DataType(Kind.WSTR), None, name)
        type = value_type(value)
        if type is None:
            raise SsisError("An object cannot be the value of a SQL parameter.")
        return cls(type, value, name)


@dataclass(frozen=True, slots=True)
class Field:
    """A column of a result or a table."""

    name: str
    type: DataType
    nullable: bool = True
    identity: bool = False
    generated: bool = False  # computed, or a rowversion
    native: object = None  # what else the driver knows of it


@dataclass(slots=True)
class Rows:
    fields: Sequence[Field]
    rows: list[tuple[object, ...]] = field(default_factory=list)


@dataclass(slots=True)
class Reply:
    first: Rows | None = None  # Later results are read and dropped.
    rows_affected: int = -1  # by the last statement that told
    outputs: list[object] = field(default_factory=list)  # of the output parameters, in order
    return_value: int | None = None


@dataclass(frozen=True, slots=True)
class Block:
    """Some rows of a result, a series for each field."""

    fields: Sequence[Field]
    columns: Sequence["pl.Series"]
    unreadable: Mapping[int, "pl.Series"] = field(default_factory=dict)  # by position: text that is not Unicode

    def slice(self, start: int, length: int) -> "Block":
        return Block(self.fields, [column.slice(start, length) for column in self.columns])

    @property
    def height(self) -> int:
        return len(self.columns[0])


@dataclass(frozen=True, slots=True)
class Argument:
    """The values of one `?`, one for each run of a statement."""

    type: DataType
    values: "pl.Series"
    output: bool = False


@dataclass(slots=True)
class Outcomes:
    """What became of each run of a statement, by its index."""

    errors: dict[int, DatabaseError] = field(default_factory=dict)
    outputs: dict[int, Sequence[object]] = field(default_factory=dict)
    first_rows: dict[int, tuple[object, ...]] = field(default_factory=dict)
    fields: Sequence[Field] = ()


@dataclass(frozen=True, slots=True)
class LoadOptions:
    keep_nulls: bool = False  # else NULL takes the column's default
    check_constraints: bool = False
    fire_triggers: bool = False
    table_lock: bool = False


class Link(ABC):
    """One connection, used by one thread at a time. Each statement commits by itself until `begin`."""

    database = ""
    reusable = True  # False once it is lost, or holds state that a reset would not clear
    lost = False
    joins_values = False  # Its SQL has T-SQL's table value constructor.
    # Whoever has the link sets these two.
    cancellation = Cancellation()
    timeout = 0  # seconds without an answer; 0 is no limit

    @property
    @abstractmethod
    def in_transaction(self) -> bool: ...

    @abstractmethod
    def execute(self, statement: Statement, parameters: Sequence[Parameter] = (), keep: int | None = None) -> Reply:
        """Run a batch to its end, keeping at most `keep` rows. An error anywhere in it is raised."""

    @abstractmethod
    def call(self, procedure: str, parameters: Sequence[Parameter] = (), keep: int | None = None) -> Reply: ...

    @abstractmethod
    def read(self, statement: Statement, parameters: Sequence[Parameter] = ()) -> Generator[Block, None, None]:
        """Stream a batch's first result, starting with a block of no rows. Closing early cancels the query."""

    def read_for_all(self, statement: Statement, arguments: Sequence[Argument]) -> Generator[Block, None, None]:
        """Like `read`, for a statement whose markers take the arguments row after row. Only if `joins_values`."""
        raise NotImplementedError

    @abstractmethod
    def execute_each(self, statement: Statement, arguments: Sequence[Argument], runs: int, *, stop: bool) -> Outcomes:
        """Run a statement once for each row, in order. With `stop`, nothing runs after the first error."""

    @abstractmethod
    def loader(self, table: str, block: Block, options: LoadOptions) -> Callable[[int, int], None]:
        """Return what inserts a stretch of the rows, by start and length, in the fastest way: all of it or none.

        The fields are the table's, from `describe`.
        """

    def load(self, table: str, block: Block, options: LoadOptions) -> None:
        self.loader(table, block, options)(0, block.height)

    @property
    @abstractmethod
    def survives_failed_load(self) -> bool:
        """Whether the session, and its transaction, can go on after `load` is refused."""

    @property
    @abstractmethod
    def has_load_options(self) -> bool:
        """Whether `load` heeds its options. If not, it is only a faster way to INSERT."""

    @abstractmethod
    def loads_like_inserts(self, table: str, *, defaulted: Collection[str] = ()) -> bool:
        """Whether a `load` that checks constraints and one INSERT a row can stand in for each other.

        In the `defaulted` columns, the load would give a NULL the column's default.
        """

    @abstractmethod
    def out_of_range(self, field: Field, values: "pl.Series") -> "pl.Series | None":
        """Mark the values that fit a field's DT_ type but not the server's narrower one."""

    def describe(self, table: str) -> Sequence[Field]:
        first = self.execute(parse_statement(f"SELECT * FROM {table} WHERE 1 = 0")).first
        return first.fields if first else ()

    @abstractmethod
    def quote(self, *parts: str) -> str:
        """Write a name, of one part or several, so that it can only be a name."""

    def name(self, text: str) -> str:
        """Rewrite the name of a table or procedure as a package gives it, refusing anything that is no name."""
        return self.quote(*name_parts(text))

    @abstractmethod
    def begin(self, isolation: Isolation = Isolation.UNSPECIFIED) -> None: ...

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None:
        """Undo the open transaction, if any. Works after a stop was requested, and never raises."""

    @abstractmethod
    def reset(self) -> None:
        """Have the next user find a session like a new one, or else clear `reusable`."""

    @abstractmethod
    def alive(self) -> bool:
        """Whether an idle connection still seems open, without asking the server."""

    @abstractmethod
    def close(self) -> None: ...
