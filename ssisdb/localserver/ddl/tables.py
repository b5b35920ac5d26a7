"""Creates, empties and drops tables."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.table_builder import TableBuilder, refused
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter import writing
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles, runs
from ssisdb.localserver.records import TEMPDB
from ssisdb.localserver.schema import TEMPORARY, Identity, SchemaObject, Table, TableColumn, View
from ssisdb.localserver.storage import tables as storage
from ssisdb.localserver.storage.locks import Cancelled
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.batch_parser import parse_name
from ssisdb.localserver.tsql.statements import Dbcc
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import convert
from ssisdb.localserver.values.types import Column

_HARMLESS_DBCC = (
    *("SHRINKDATABASE", "SHRINKFILE", "FREEPROCCACHE", "DROPCLEANBUFFERS", "FREESYSTEMCACHE", "FREESESSIONCACHE"),
    *("UPDATEUSAGE", "DBREINDEX", "INDEXDEFRAG", "CLEANTABLE"),
)
_DBCC_DONE = "DBCC execution completed. If DBCC printed error messages, contact your system administrator."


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
        of = t.INT if column.type.kind is t.Kind.NULL else replace(column.type, literal_digits=0)
        generated = identity if column.identity and single else None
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


@runs(tree.Maintain)
def _maintain(node: tree.Maintain, frame: Frame) -> None:
    if node.table and not isinstance(places.existing(frame, node.table), Table | View):
        raise SqlError(2706, f"Table '{node.table.name}' does not exist.", state=6)


@compiles(Dbcc)
def _dbcc(node: Dbcc, binder: Binder) -> Action:
    if node.command not in ("CHECKIDENT", *_HARMLESS_DBCC):
        raise NotSupported(f"DBCC {node.command}")
    arguments = [evaluator(argument, binder, t.nvarchar(776)) for argument in node.arguments]

    def run(frame: Frame) -> None:
        notes = [_DBCC_DONE]
        if node.command == "CHECKIDENT":
            with frame.context.transaction:
                notes.insert(0, _check_identity(frame, *(argument(frame) for argument in arguments[:3])))
        for note in () if "NO_INFOMSGS" in node.options else notes:
            frame.context.inform(2528 if note is _DBCC_DONE else 7998, note)
        frame.done()

    return run


def _check_identity(frame: Frame, name: Any = "", action: Any = "RESEED", new: Any = None) -> str:
    parsed = parse_name(name or "")
    table = parsed and places.existing(frame, parsed, "CONTROL")
    if not isinstance(table, Table):
        raise SqlError(
            2501, f'Cannot find a table or object with the name "{name}". Check the system catalog.', state=45
        )
    column = table.identity_column
    if not column or not column.identity:
        raise SqlError(7997, f"'{table.name}' does not contain an identity column.")
    if str(action).upper() not in ("RESEED", "NORESEED"):
        raise SqlError(2560, "Parameter 2 is incorrect for this DBCC statement.", state=9)
    store = frame.context.store(table.database)
    last, used = store.database.counters.get(table.id, (column.identity.seed, False))
    note = f"Checking identity information: current identity value '{last if used else 'NULL'}'"
    if new is not None:
        set_identity(frame, table, (convert(new, t.NVARCHAR_MAX, t.BIGINT), used))
        return note + "."
    [(highest,)] = store.connection.execute(f"SELECT max({column.storage}) FROM {table.storage}").fetchall()
    highest = None if highest is None else decimals.unpack(highest)
    if str(action).upper() == "RESEED" and highest is not None and highest > last:
        set_identity(frame, table, (highest, True))
    return f"{note}, current column value '{'NULL' if highest is None else highest}'."
