"""Creates, empties and drops tables."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.table_builder import TableBuilder, check_identity_type, refused
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter import writing
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles, runs
from ssisdb.localserver.records import TEMPDB
from ssisdb.localserver.schema import TEMPORARY, Identity, SchemaObject, Table, TableColumn
from ssisdb.localserver.storage import tables as storage
from ssisdb.localserver.storage.locks import Cancelled
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Column


def creator(name: ObjectName, fill: Callable[[Binder, Table], Table]) -> Callable[[Frame], Table]:
    """A statement makes the same #table each time, so that the plans of those that use it stay good."""
    made: dict[int, Table] = {}

    def create(frame: Frame) -> Table:
        at = places.place(frame, name, "CREATE TABLE")
        places.check_free(frame, at, name.name)
        table = made.get(at.schema) if at.database == TEMPORARY else None
        if table is None or frame.context.catalog(TEMPORARY).get(SchemaObject, table.id):
            id, created, binder = places.new_id(frame, at.database), now(), Binder(frame)
            empty = Table(
                id=id, name=name.name, schema=at.schema, database=at.database, storage=storage.new_storage(), columns=()
            )
            if at.database > 0 and name.name[0] != "#":
                binder.namespace = binder.namespace._replace(collation=frame.context.record(at.database).collation)
            table = fill(binder, replace(empty, created=created, modified=created))
            if at.database == TEMPORARY and not any(column.alias_type > 256 for column in table.columns):
                made[at.schema] = table
        with frame.writable(at.database) as store:
            storage.create(store.connection, table)
        places.change(frame, at.database, [table])
        set_identity(frame, table, None)
        frame.made_temporary |= at.database == TEMPORARY
        if name.name.startswith("##"):
            frame.context.global_temporary.add(table.id)
        return table

    return create


def set_identity(frame: Frame, table: Table, state: tuple[int, bool] | None) -> None:
    """Unlike the values that rows take, this is undone by a rollback."""
    database = frame.writable(table.database).database
    before = database.counters.get(table.id)
    if before != state:
        database.set_counter(table.id, state)
        frame.context.transaction.on_rollback(lambda: database.set_counter(table.id, before))


@compiles(tree.CreateTable)
def _create_table(node: tree.CreateTable, _: Binder) -> Action:
    create = creator(node.name, lambda binder, table: TableBuilder(binder, table).add(node.elements))

    def run(frame: Frame) -> None:
        frame.context.begin_implicitly()
        with frame.context.transaction:
            create(frame)
        frame.done()

    return run


def for_results(_: Binder, table: Table, columns: Sequence[Column], identity: Identity) -> Table:
    """The table that SELECT INTO makes."""
    made: dict[str, TableColumn] = {}
    single = sum(column.identity for column in columns) == 1
    for id, column in enumerate(columns, 1):
        if not column.name:
            message = (
                "An object or column name is missing or empty. For SELECT INTO statements, verify each column has "
                "a name."
            )
            raise CompileError(1038, message, severity=15, state=5)
        if fold(column.name) in made:
            message = (
                f"Column names in each table must be unique. Column name '{column.name}' in table '{table.name}' is"
            )
            raise refused(2705, f"{message} specified more than once.", 3)
        of = column.type.as_column
        generated = identity if column.identity and single else None
        if generated:
            check_identity_type(column.name, of)
        nullable = column.nullable and not generated
        made[fold(column.name)] = TableColumn(id=id, name=column.name, type=of, nullable=nullable, identity=generated)
    return replace(table, columns=tuple(made.values()), last_column=len(made))


def referencing(frame: Frame, table: Table) -> list[Table]:
    children = frame.context.catalog(table.database).children.get(table.id, ())
    return [child for child, _ in children if child.id != table.id]


def drop_rows(frame: Frame, table: Table) -> None:
    if referencing(frame, table):
        raise SqlError(
            3726, f"Could not drop object '{table.name}' because it is referenced by a FOREIGN KEY constraint."
        )
    with frame.writable(table.database) as store:
        storage.drop(store.connection, table)
    set_identity(frame, table, None)


def drop_global_temporary(context: Context) -> None:
    """A ##table goes when the session that made it does."""
    if not context.global_temporary:
        return
    store = context.store(TEMPDB)
    with suppress(SqlError, Cancelled), context.transaction, context.transaction.write(store):
        gone = [table for table in store.catalog.all(Table) if table.id in context.global_temporary]
        for table in gone:
            storage.drop(store.connection, table)
        context.transaction.change(store, remove=gone)


@runs(tree.Truncate)
def _truncate(node: tree.Truncate, frame: Frame) -> None:
    table = places.existing(frame, node.table)
    if table is None:
        raise places.not_found(ObjectName(node.table.name), 1088 if Binder(frame).find_itself(node.table) else 4701)
    if not isinstance(table, Table):
        raise SqlError(4708, f"Could not truncate object '{node.table}' because it is not a table.", state=2)
    if referencing(frame, table):
        message = f"Cannot truncate table '{node.table}' because it is being referenced by a FOREIGN KEY constraint."
        raise SqlError(4712, message)
    with writing.changing(frame.context, table) as store:
        storage.clear(store.connection, table)
    set_identity(frame, table, None)
