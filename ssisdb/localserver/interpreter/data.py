"""Runs queries and data changes, and sends their results."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import cast

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.ddl import tables
from ssisdb.localserver.errors import CompileError, Ends, NotSupported, SchemaChanged, SqlError
from ssisdb.localserver.interpreter.binder import Binder, invalid_object
from ssisdb.localserver.interpreter.calls import compile_call
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Step
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.interpreter.results import Collected
from ssisdb.localserver.output import Command, Row
from ssisdb.localserver.schema import Identity, Table, View
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import MAX, UNICODE, Column, Kind

_DEFAULT_TEXT_SIZE, _LARGEST_TEXT_SIZE = 4096, 2**31 - 1
_COMMANDS = {
    nodes.Insert: Command.INSERT,
    nodes.Update: Command.UPDATE,
    nodes.Delete: Command.DELETE,
    nodes.Merge: Command.MERGE,
}


def send(frame: Frame, columns: Sequence[Column], rows: Iterable[Row], command: Command = Command.SELECT) -> None:
    context = frame.context
    context.out.columns(columns)
    context.open_result = True
    if context.settings.textsize != -1:
        rows = _within_text_size(columns, rows, context.settings.textsize or _DEFAULT_TEXT_SIZE)
    count = context.out.rows(rows)
    context.rowcount, context.open_result = count, False
    frame.done(command, count, result=True)


def _within_text_size(columns: Sequence[Column], rows: Iterable[Row], size: int) -> Iterable[Row]:
    limits = [
        size // (2 if each.type.kind in UNICODE else 1)
        if each.type.length == MAX and each.type.kind is not Kind.XML
        else 0
        for each in columns
    ]
    if not 0 < size < _LARGEST_TEXT_SIZE or not any(limits):
        return rows
    return (
        [
            value[:limit] if limit and isinstance(value, str | bytes) else value
            for value, limit in zip(row, limits, strict=True)
        ]
        for row in rows
    )


def _limited(frame: Frame, rows: Iterator[Row]) -> Iterator[Row]:
    limit = frame.context.settings.rowcount
    return islice(rows, limit) if limit else rows


def _started(rows: Iterator[Row]) -> Iterable[Row]:
    """Begin to read while the query can still be planned again. Other errors follow the columns, as on SQL Server."""
    try:
        return chain(list(islice(rows, 1)), rows)
    except SchemaChanged:
        raise
    except SqlError as error:
        return _failing(error)


def _failing(error: SqlError) -> Iterator[Row]:
    yield from ()
    raise error


@compiles(tree.Data, rowcount=None, describes=True, in_function=True)
def _data(node: tree.Data, binder: Binder) -> Action:
    statement = node.statement
    if isinstance(statement, nodes.Query):
        select = statement.first_select
        return (
            _select_into(statement, select, select.into, binder)
            if select and select.into
            else _query(statement, binder)
        )
    if node.execute and isinstance(statement, nodes.Insert):
        return _insert_results(statement, node.execute, binder)
    return _change(statement, binder)


def _query(query: nodes.Query, binder: Binder) -> Action:
    plan = compiler.compile_query(query, binder)
    assign = plan.assign

    def run(frame: Frame) -> None:
        if "FMTONLY" in frame.context.switches:
            if not assign:
                send(frame, plan.columns, ())
        elif assign:
            frame.context.rowcount = assign(frame)
        else:
            send(frame, plan.columns, _started(_limited(frame, plan.rows(frame))))

    return run


def _change(change: nodes.Change, binder: Binder) -> Action:
    plan = compiler.compile_change(change, binder)
    command = _COMMANDS[type(change)]
    binder.needs.locks_first = True

    def run(frame: Frame) -> None:
        context = frame.context
        count, rows = 0, cast("Sequence[Row]", ())
        if "FMTONLY" not in context.switches:
            with context.transaction:
                count, rows = plan.run(frame)
        if plan.columns is not None:
            send(frame, plan.columns, rows, command)
        else:
            frame.done(command, count)
        context.rowcount = count

    return run


def _select_into(query: nodes.Query, select: nodes.Select, name: nodes.ObjectName, binder: Binder) -> Action:
    plan = compiler.compile_query(query, binder)
    items = (item.expression for item in select.items if isinstance(item, nodes.SelectItem))
    generated = next((item for item in items if isinstance(item, nodes.IdentityColumn)), None)
    identity = Identity(generated.seed, generated.increment) if generated else _copied_identity(binder)
    create = tables.creator(name, partial(tables.for_results, columns=plan.columns, identity=identity))
    binder.needs.touches_tables = True

    def run(frame: Frame) -> None:
        context = frame.context
        if "FMTONLY" in context.switches:
            return
        context.begin_implicitly()
        with context.transaction:
            rows = list(_limited(frame, plan.rows(frame)))
            table = create(frame)
            if table.identity_column and rows:
                at = table.positions[table.identity_column.id]
                if generated:
                    values = frame.next_identities(table, len(rows))
                    rows = [(*row[:at], value, *row[at + 1 :]) for row, value in zip(rows, values, strict=True)]
                else:
                    frame.identities_given(table, [row[at] for row in rows])
                frame.identity_inserted(table, rows[-1])
            frame.insert(table, rows)
        context.rowcount = len(rows)
        frame.done(Command.INSERT, len(rows))

    return run


def _copied_identity(binder: Binder) -> Identity:
    """A column stays an identity only where the query reads one table."""
    columns = (item.identity_column for item in binder.needs.tables)
    return next((column.identity for column in columns if column and column.identity), Identity())


def load_target(binder: Binder, name: nodes.ObjectName) -> Table | View:
    target = binder.find(name)
    if not isinstance(target, Table | View):
        raise invalid_object(name)
    binder.demand(target, "INSERT")
    return target


def _insert_results(insert: nodes.Insert, execute: tree.Execute, binder: Binder) -> Action:
    if insert.outputs:
        raise CompileError(483, "The OUTPUT clause cannot be used in an INSERT...EXEC statement.", state=2)
    if insert.top:
        raise NotSupported("INSERT TOP ... EXEC")
    load_target(binder, insert.target.name)
    call = compile_call(execute, binder)

    def loader(columns: Sequence[Column], rows: Sequence[Row], binder: Binder) -> Action:
        target, types = load_target(binder, insert.target.name), [column.type for column in columns]
        try:
            load = compiler.compile_load(target, insert.columns, types, binder)
        except CompileError as error:
            if error.number not in (109, 110, 120, 121, 213):
                raise
            message = "Column name or number of supplied values does not match table definition."
            raise SqlError(213, message, state=7, ends=Ends.BATCH) from None
        binder.needs.locks_first = True
        return lambda frame: load(frame, rows)

    def run(frame: Frame) -> None:
        context = frame.context
        if "FMTONLY" in context.switches:
            return
        if context.inserting_results:
            raise SqlError(8164, "An INSERT EXEC statement cannot be nested.")
        count = 0
        with context.transaction:
            with context.collecting_results(), Collected(context) as collected:
                call(frame)
            for columns, rows in collected.results:
                count += cast("int", Step(partial(loader, columns, rows)).run(frame))
        context.rowcount = count
        frame.done(Command.INSERT, count)

    return run
