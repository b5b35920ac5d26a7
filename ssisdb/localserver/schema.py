"""The objects that a database's schemas hold. They are immutable: DDL replaces one with a changed copy.

These fields are stored by name (see `storage/codec.py`), so they are part of the data folder's format.
"""

from dataclasses import dataclass
from functools import cached_property

from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import SqlType

# Where a table's rows are, for those that are in no database's file.
IN_MEMORY = -1  # system views, and a trigger's inserted and deleted: read-only
TEMPORARY = -2  # #tables
VARIABLES = -3  # @tables, which no ROLLBACK touches

DBO = 1  # the id of both the user and the schema


@dataclass(frozen=True, kw_only=True)
class Constraint:
    id: int
    name: str
    system_named: bool = False


@dataclass(frozen=True, kw_only=True)
class Default(Constraint):
    text: str


@dataclass(frozen=True, kw_only=True)
class Check(Constraint):
    text: str
    column: int = 0  # the id of the only column that it reads, if there is just one
    enabled: bool = True
    trusted: bool = True


@dataclass(frozen=True, kw_only=True)
class ForeignKey(Constraint):
    """Columns are given by id. Actions are NO ACTION, CASCADE, SET NULL or SET DEFAULT."""

    columns: tuple[int, ...]
    parent: int
    parent_columns: tuple[int, ...]
    on_delete: str = "NO ACTION"
    on_update: str = "NO ACTION"
    enabled: bool = True
    trusted: bool = True


@dataclass(frozen=True, kw_only=True)
class Index(Constraint):
    """An index, or with `constraint` ("PRIMARY KEY" or "UNIQUE") the key that it enforces."""

    number: int  # index_id; 1 is the clustered index
    columns: tuple[int, ...]
    descending: tuple[int, ...] = ()
    included: tuple[int, ...] = ()
    unique: bool = False
    constraint: str = ""
    filter: str = ""
    filter_sql: str = ""  # the filter as SQLite takes it
    ignore_duplicates: bool = False
    columnstore: bool = False
    enabled: bool = True


@dataclass(frozen=True)
class Identity:
    seed: int = 1
    increment: int = 1


@dataclass(frozen=True, kw_only=True)
class TableColumn:
    """A computed column that is not `stored` holds NULL, and its expression is evaluated when it is read."""

    id: int
    name: str
    type: SqlType
    nullable: bool = True
    identity: Identity | None = None
    default: Default | None = None
    computed: str = ""
    persisted: bool = False
    stored: bool = True
    alias_type: int = 0  # user_type_id, if it was declared as sysname or a user's type
    rowguid: bool = False

    @property
    def storage(self) -> str:
        """Its name in SQLite, where it is declared with its type's collation."""
        return f"c{self.id}"


@dataclass(frozen=True, kw_only=True, eq=False)
class SchemaObject:
    """`database` is a database's id, or IN_MEMORY, TEMPORARY or VARIABLES."""

    id: int
    name: str
    schema: int = DBO
    database: int
    owner: int | None = None  # None: the schema's owner
    created: int = 0
    modified: int = 0

    @property
    def key(self) -> object:
        return self.id


@dataclass(frozen=True, kw_only=True, eq=False)
class Table(SchemaObject):
    """Anything that SQLite can read by the name in `storage`, with a `rowid`. A row has a value for every column."""

    storage: str
    columns: tuple[TableColumn, ...]
    indexes: tuple[Index, ...] = ()
    checks: tuple[Check, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    last_column: int = 0  # ids of dropped columns are not used again
    read_only: bool = False  # a table-valued parameter

    @cached_property
    def positions(self) -> dict[int, int]:
        """Each column's place in a row, by its id."""
        return {column.id: position for position, column in enumerate(self.columns)}

    @cached_property
    def identity_column(self) -> TableColumn | None:
        return next((column for column in self.columns if column.identity), None)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        keys = (index for index in self.indexes if index.constraint)
        defaults = (column.default for column in self.columns if column.default)
        return (*keys, *self.checks, *self.foreign_keys, *defaults)

    @cached_property
    def _by_name(self) -> dict[str, TableColumn]:
        return {fold(column.name): column for column in self.columns}

    def column(self, name: str) -> TableColumn | None:
        return self._by_name.get(fold(name))

    def column_by_id(self, id: int) -> TableColumn:
        return self.columns[self.positions[id]]


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """`table_type` is the id of a table-valued parameter's type."""

    name: str
    type: SqlType
    output: bool = False
    has_default: bool = False
    table_type: int = 0
    alias_type: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Module(SchemaObject):
    """An object that is defined by its CREATE statement's text."""

    text: str
    quoted_identifier: bool = True
    ansi_nulls: bool = True
    schema_bound: bool = False
    encrypted: bool = False
    execute_as: int | None = None  # a user's id, or AS_OWNER
    signatures: tuple[int, ...] = ()  # certificates' ids
    columns: tuple[TableColumn, ...] = ()  # of a view or a table function, when it was created


AS_OWNER = -2


@dataclass(frozen=True, kw_only=True, eq=False)
class View(Module):
    check_option: bool = False
    indexes: tuple[Index, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Routine(Module):
    """`kind` is as in sys.objects: P (procedure), FN (scalar), IF (inline table) or TF (multi-statement table)."""

    kind: str
    parameters: tuple[Parameter, ...] = ()
    returns: SqlType | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Trigger(Module):
    """`actions` holds INSERT, UPDATE and DELETE."""

    parent: int
    actions: tuple[str, ...]
    instead: bool = False
    enabled: bool = True
    first: tuple[str, ...] = ()
    last: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Synonym(SchemaObject):
    target: tuple[str, ...]  # server, database, schema and name, "" where left out


@dataclass(frozen=True, kw_only=True, eq=False)
class SequenceObject(SchemaObject):
    type: SqlType
    start: int
    increment: int
    minimum: int
    maximum: int
    cycle: bool = False
    counter: str  # a new one with each RESTART, so that a ROLLBACK finds the old value


@dataclass(frozen=True, kw_only=True, eq=False)
class UserType(SchemaObject):
    """An alias of `type`, or a table type. Types have a namespace of their own."""

    type: SqlType
    nullable: bool = True
    table: Table | None = None
