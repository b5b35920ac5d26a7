"""One running batch or module: its variables, and the operations that compiled code asks of it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.environment import Connection, active
from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter import writing
from ssisdb.localserver.interpreter.context import Context, Namespace
from ssisdb.localserver.output import Command, Row
from ssisdb.localserver.records import SERVER
from ssisdb.localserver.schema import IN_MEMORY, TEMPORARY, VARIABLES, Module, SchemaObject, Table, Trigger
from ssisdb.localserver.security.tokens import Token
from ssisdb.localserver.storage import foreign, tables
from ssisdb.localserver.storage.transaction import Store
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Value

if TYPE_CHECKING:
    from ssisdb.localserver.interpreter.cursors import Cursor
    from ssisdb.localserver.interpreter.program import Program, Step


@dataclass(frozen=True, kw_only=True, eq=False)
class MemoryTable(Table):
    database: int = IN_MEMORY
    rows: Callable[["Frame"], Sequence[Row]] = field(repr=False)
    searched_by: Collection[str] = ()  # the columns that hold an object's id or name; see `Frame.wanted`
    home: int = 0  # the database whose system view this is

    def numbered(self, frame: "Frame") -> list[Row]:
        """SQLite merges searches by rowid, so a row's must not depend on which others were left out."""
        rows = self.rows(frame)
        return [(*row, hash(row) if self.searched_by else number) for number, row in enumerate(rows)]


@dataclass(frozen=True)
class Firing:
    """What a trigger runs for."""

    inserted: Sequence[Row]
    deleted: Sequence[Row]
    columns: Collection[str]


def current() -> "Frame":
    return cast("Frame", active.frame)


class Frame:
    """`level` counts scopes from 1, and is the life of #tables; `depth` is @@NESTLEVEL."""

    step: "Step | None" = None
    result: Value = None
    scope_identity: int | None = None
    firing: Firing | None = None
    made_temporary = False
    certificates: tuple[int, ...] = ()
    base_identities = 1
    wanted: Value = None  # while a system view is listed: the id or the name of the only objects that matter
    worst_severity = 0  # of the errors that it reported, which is a procedure's status unless it returns one

    def __init__(
        self, context: Context, program: "Program", namespace: Namespace, parent: "Frame | None" = None, depth: int = 0
    ) -> None:
        self.context = context
        self.program = program
        self.namespace = namespace
        self.parent = parent
        self.depth = depth
        self.level: int = parent.level + 1 if parent else 1
        self.module: Module | None = program.module
        self.values: list[Value] = [None] * len(program.slots)
        self.tables: dict[str, Table] = {}
        self.own_tables: list[Table] = []
        self.cursors: dict[str, Cursor | None] = {}
        self.caught: dict[int, SqlError] = {}

    @property
    def catalog(self) -> Catalog:
        return self.context.catalog(self.context.database)

    @property
    def server(self) -> Catalog:
        return self.context.catalog(SERVER)

    def token(self, database: int | None = None) -> Token:
        database = database or self.context.database
        return self.context.token(database, self.certificates if database == self.context.database else ())

    def require(self, item: SchemaObject, permission: str) -> None:
        if item.database > 0 and item.name[0] != "#" and not self.token(item.database).may_use(permission, item):
            database, schema, name = writing.names(self.context, item)
            message = (
                f"The {permission} permission was denied on the object '{name}', database '{database}', "
                f"schema '{schema}'."
            )
            raise SqlError(229, message, severity=14, state=5)

    def done(self, command: Command = Command.OTHER, count: int | None = None, *, result: bool = False) -> None:
        """Tell the client that a statement ended. Inside a module, only a result or a count is worth a token."""
        if self.program.is_function:
            return
        if "NOCOUNT" in self.context.switches:
            count = None
        if result or count is not None or not self.parent:
            self.context.out.done(command, count, nested=self.parent is not None)

    @property
    def handled_error(self) -> SqlError | None:
        """The error of the innermost CATCH block that is running, here or in a caller."""
        frame: Frame | None = self
        while frame:
            if frame.step and frame.step.catch is not None:
                return frame.caught.get(frame.step.catch)
            frame = frame.parent
        return None

    def scoped_table(self, name: str) -> SchemaObject | None:
        """A table variable or a local temporary object, by its folded name."""
        if name[0] == "@":
            if name not in self.tables and (variable := self.program.tables.get(name)):
                self.tables[name] = variable.acquire(self.context)
                self.own_tables.append(self.tables[name])
            return self.tables.get(name)
        objects = self.context.catalog(TEMPORARY).objects
        for level in range(self.level, 0, -1):
            if found := objects.get((level, name)):
                return found
        return None

    @property
    def row_limit(self) -> int:
        return self.context.settings.rowcount

    def connection(self, tables: Sequence[Table]) -> Connection:
        home = VARIABLES
        for table in tables:
            if table.database > 0:
                home = table.database
                break
            if table.database == TEMPORARY:
                home = TEMPORARY
        connection = self.context.store(home).connection
        for table in tables:
            if table.database != home and table.storage not in connection.installed:
                foreign.expose(connection, table, _origin(self.context, table))
        return connection

    def lock(self, table: Table) -> None:
        self.context.transaction.lock(self.context.store(table.database))

    def writable(self, database: int) -> Store:
        return writing.writable(self.context, database)

    def insert(self, table: Table, rows: Sequence[Row]) -> Sequence[Row]:
        return writing.insert(self.context, table, rows) if rows else rows

    def update(self, table: Table, rows: Sequence[tuple[int, Row]], columns: Collection[int]) -> None:
        if rows:
            with writing.changing(self.context, table, (rowid for rowid, _ in rows)) as store:
                try:
                    tables.update(store.connection, table, rows, columns)
                except tables.DuplicateKey as duplicate:
                    raise writing.duplicate_error(self.context, table, duplicate) from None

    def delete(self, table: Table, rowids: Sequence[int]) -> None:
        if rowids:
            with writing.changing(self.context, table, rowids) as store:
                tables.delete(store.connection, table, rowids)

    def next_identities(self, table: Table, count: int) -> Sequence[Value]:
        return writing.next_identities(self.context, table, count)

    def identities_given(self, table: Table, values: Iterable[Value]) -> None:
        writing.identities_given(self.context, table, values)

    def identity_insert(self, table: Table) -> bool:
        return self.context.settings.identity_insert == (table.database, table.id)

    def identity_inserted(self, table: Table, row: Row) -> None:
        column = table.identity_column
        self.scope_identity = decimals.unpack(row[table.positions[column.id]]) if column else None
        self.context.identity = self.scope_identity

    def next_rowversion(self, table: Table) -> bytes:
        return writing.next_rowversion(self.context, table)

    def fire(self, trigger: Trigger, inserted: Sequence[Row], deleted: Sequence[Row], columns: Collection[str]) -> bool:
        from ssisdb.localserver.interpreter import modules

        return modules.fire(self, trigger, Firing(inserted, deleted, columns))

    def column_updated(self, name: str) -> bool:
        return self.firing is not None and fold(name) in map(fold, self.firing.columns)

    def read_file(self, path: str) -> bytes:
        from ssisdb.localserver.interpreter import bulk_files

        with bulk_files.open_file(self, path) as file:
            return file.read()


def _origin(context: Context, table: Table) -> foreign.Origin:
    if not isinstance(table, MemoryTable):
        return lambda: context.store(table.database).connection
    computed_at, rows = -1, cast("Sequence[Row]", ())

    def lister(equal: Sequence[tuple[int, Value]]) -> Sequence[Row]:
        nonlocal computed_at, rows
        if computed_at != context.ticks:
            frame = current()
            frame.wanted = next((value for at, value in equal if table.columns[at].name in table.searched_by), None)
            try:
                if frame.wanted is not None:
                    return table.numbered(frame)
            finally:
                frame.wanted = None
            computed_at, rows = context.ticks, table.numbered(frame)
        return rows

    return lambda: lister
