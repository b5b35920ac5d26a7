"""What the compiler may ask of the server: `Binder` while it compiles, and `Frame` while its code runs.

Compiled code is shared by sessions, so it keeps neither. The interpreter compiles a statement again once anything
that its binder resolved has changed, checks the permissions that it demanded before each run, and makes it atomic.
"""

import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import apsw

from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import ForeignKey, Module, Routine, SchemaObject, Table, Trigger
from ssisdb.localserver.tsql.syntax.nodes import Condition, Expression, ObjectName, Query, TypeName
from ssisdb.localserver.values.operation import Operand, Operation
from ssisdb.localserver.values.types import Column, SqlType, Value


class Connection(apsw.Connection):
    """A session's SQLite connection. It has the collations; `installed` names the functions and modules added since."""

    installed: set[str]


@dataclass(frozen=True, slots=True)
class Slot:
    """A scalar variable. Its value is `frame.values[index]`, always of `type`."""

    index: int
    type: SqlType


@dataclass(frozen=True, slots=True)
class RowSource:
    """A table function that the interpreter runs."""

    columns: tuple[Column, ...]
    run: Callable[..., Iterable[Row]]


# A function's argument: a value's type, a table variable, or None for DEFAULT. `run` takes only the values.
ArgumentType = SqlType | Table | None


class Binder(Protocol):
    """Names as one statement sees them. Each method raises SQL Server's error unless it can return None."""

    @property
    def ansi_nulls(self) -> bool: ...

    @property
    def database(self) -> int:
        """The one in which `function` evaluates: inside a view, the view's."""

    @property
    def collation(self) -> str:
        """The database's default, which literals and variables have."""

    def variable(self, name: str) -> Slot: ...

    def type(self, name: TypeName, *, default_length: int = 30) -> SqlType: ...

    def find(self, name: ObjectName) -> SchemaObject | None:
        """Follows synonyms. #tables, @tables, system views, inserted and deleted are all a `Table`."""

    def full_name(self, item: SchemaObject) -> str:
        """`database.schema.name`, for messages."""

    def names(self, item: SchemaObject) -> tuple[str, str, str]: ...

    def demand(self, item: SchemaObject, permission: str, hints: Sequence[str] = ()) -> None:
        """Note a SELECT, INSERT, UPDATE or DELETE on a table, view or table function, and its table hints."""

    def inside(self, item: SchemaObject) -> "Binder":
        """The binder for the text of a view or inline function, or of a table's defaults and constraints."""

    def definition(self, module: Module) -> tuple[Query, tuple[str, ...]]:
        """The query of a view or inline function, and the view's column list if it has one."""

    def parameter_default(self, routine: Routine, position: int) -> Expression | None: ...

    def expression(self, text: str) -> Expression:
        """The parsed text of a default or a computed column."""

    def condition(self, text: str) -> Condition: ...

    def parent(self, table: Table, key: ForeignKey) -> Table: ...

    def children(self, table: Table) -> Sequence[tuple[Table, ForeignKey]]:
        """The foreign keys that reference `table`, disabled ones included."""

    def triggers(self, target: SchemaObject, action: str) -> Sequence[Trigger]:
        """The enabled triggers of a table or view for INSERT, UPDATE or DELETE, in firing order."""

    def function(self, name: str, operands: Sequence[Operand]) -> Operation | None:
        """A built-in that reads the session or the catalog (@@ROWCOUNT, OBJECT_ID, ERROR_LINE, ENCRYPTBYKEY...).

        Only those that give another value at each call in one statement are not `deterministic`; none may be
        evaluated at compile time.
        """

    def scalar_function(self, routine: Routine, arguments: Sequence[ArgumentType]) -> Operation:
        """A call of an FN. It checks the count, converts the arguments and demands the permission."""

    def table_function(self, routine: Routine, arguments: Sequence[ArgumentType]) -> RowSource:
        """A call of a TF, the system's included."""

    def current_of(self, cursor: str, is_global: bool, table: SchemaObject) -> Operation:
        """For WHERE CURRENT OF: the rowid in `table` of the row that the cursor is on."""

    def next_value(self, sequence: ObjectName) -> Operation: ...


class Frame(Protocol):
    """One running batch or module."""

    values: list[Value]

    @property
    def row_limit(self) -> int:
        """SET ROWCOUNT, or 0. The interpreter applies it to queries, the compiler to changes."""

    def connection(self, tables: Sequence[Table]) -> Connection:
        """One on which a SELECT can read all of `tables`, each as `table.storage`, with no schema prefix.

        Only read through it, and close or exhaust the cursor before writing. The first table in a database is read
        natively, as are the others in that database; the rest are virtual tables with index and hash look-ups.
        """

    def lock(self, table: Table) -> None:
        """Wait for the right to write `table`. Call it before reading the rows that a change depends on."""

    def insert(self, table: Table, rows: Sequence[Row]) -> Sequence[Row]:
        """Store whole rows and give those stored (see IGNORE_DUP_KEY). Unique keys are checked here, nothing else."""

    def update(self, table: Table, rows: Sequence[tuple[int, Row]], columns: Collection[int]) -> None:
        """Give (rowid, whole new row) pairs, and the ids of the columns that may differ. A rowid may change."""

    def delete(self, table: Table, rowids: Sequence[int]) -> None: ...

    def next_identities(self, table: Table, count: int) -> Sequence[Value]:
        """New values for the identity column, in its type. No rollback returns them."""

    def identities_given(self, table: Table, values: Iterable[Value]) -> None:
        """Move the counter past values that the statement supplied."""

    def identity_insert(self, table: Table) -> bool:
        """Whether SET IDENTITY_INSERT is on for `table`."""

    def identity_inserted(self, table: Table, row: Row) -> None:
        """Set SCOPE_IDENTITY and @@IDENTITY from the last row that an INSERT stored. Call it before `fire`."""

    def next_rowversion(self, table: Table) -> bytes: ...

    def fire(self, trigger: Trigger, inserted: Sequence[Row], deleted: Sequence[Row], columns: Collection[str]) -> bool:
        """Run a trigger; `columns` names those that the statement set. False if it is already running, and did not."""

    def column_updated(self, name: str) -> bool: ...

    def read_file(self, path: str) -> bytes:
        """For OPENROWSET(BULK). Only a sysadmin may."""


class Active(threading.local):
    """The frame that this thread is running, for functions that SQLite calls back."""

    frame: Frame


active = Active()
