"""Brings a table's stored rows and indexes in line with a changed definition, and checks the rows against it."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.ddl import places
from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter import writing
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Check, ForeignKey, Table, TableColumn
from ssisdb.localserver.storage import tables
from ssisdb.localserver.values.conversions import assigner
from ssisdb.localserver.values.types import Kind, Value

Filler = Callable[[list[Value]], Value]


def alter(frame: Frame, old: Table, new: Table, defaulted: Collection[int] = ()) -> Table:
    """`defaulted` holds the new nullable columns that take their default in existing rows."""
    new = replace(new, modified=now())
    with frame.writable(old.database) as store:
        try:
            if _layout(old) == _layout(new):
                _swap_indexes(store.connection, old, new)
            else:
                new = replace(new, storage=tables.new_storage())
                tables.copy(store.connection, old, new, _reshaper(frame, old, new, defaulted))
        except tables.DuplicateKey as duplicate:
            raise writing.duplicate_error(frame.context, new, duplicate) from None
    places.change(frame, new.database, [new])
    return new


def _layout(table: Table) -> object:
    key = tables.ordering_key(table)
    return [(each.id, each.type, each.nullable, each.stored) for each in table.columns], key and key.columns


def _swap_indexes(connection: Any, old: Table, new: Table) -> None:
    before, after = ({replace(index, name="", system_named=False) for index in table.indexes} for table in (old, new))
    for index in before - after:
        tables.drop_index(connection, old, index)
    for index in new.indexes:
        if replace(index, name="", system_named=False) not in before:
            tables.create_index(connection, new, index)


def _reshaper(frame: Frame, old: Table, new: Table, defaulted: Collection[int]) -> Callable[[Row], Row]:
    binder = Binder(frame).inside(new)
    sources = [old.positions.get(column.id) for column in new.columns]
    fillers = [
        (at, filler)
        for at, column in sorted(enumerate(new.columns), key=lambda pair: bool(pair[1].computed))
        if (filler := _filler(binder, old, new, column, column.id in defaulted))
    ]
    required = [(at, column) for at, column in enumerate(new.columns) if not column.nullable and column.stored]

    def reshape(stored: Row) -> Row:
        row = [None if at is None else stored[at] for at in sources]
        for at, filler in fillers:
            row[at] = filler(row)
        for at, column in required:
            if row[at] is None:
                raise _null_error(binder, new, column, is_new=sources[at] is None)
        return row

    return reshape


def _filler(binder: Binder, old: Table, new: Table, column: TableColumn, defaulted: bool) -> Filler | None:
    frame, at = binder.frame, new.positions[column.id]
    before = old.column_by_id(column.id) if column.id in old.positions else None
    if before and before.stored == column.stored:
        convert = assigner(before.type, column.type, binder.full_name(new), column.name)
        return (lambda row: convert(row[at])) if convert and before.type != column.type else None
    if column.identity:
        return lambda row: frame.next_identities(new, 1)[0]
    if column.type.kind is Kind.TIMESTAMP and not column.computed:
        return lambda row: frame.next_rowversion(new)
    text = column.computed if column.stored else ""
    if column.default and (defaulted or not column.nullable):
        text = column.default.text
    if not text:
        return None
    compiled = compiler.compile_row_expression(binder.expression(text), new, binder)
    assign = assigner(compiled.type, column.type, binder.full_name(new), column.name)
    return lambda row: assign(compiled.run(frame, row)) if assign else compiled.run(frame, row)


def _null_error(binder: Binder, table: Table, column: TableColumn, *, is_new: bool) -> SqlError:
    if is_new:
        message = (
            "ALTER TABLE only allows columns to be added that can contain nulls, or have a DEFAULT definition "
            f"specified, or are identity or timestamp columns. Column '{column.name}' cannot be added to non-empty "
            f"table '{table.name}' because it does not satisfy these conditions."
        )
        return SqlError(4901, message, ends=Ends.TRANSACTION)
    message = f"Cannot insert the value NULL into column '{column.name}', table '{binder.full_name(table)}';"
    return SqlError(515, f"{message} column does not allow nulls. UPDATE fails.", state=2)


def verify(frame: Frame, table: Table, constraint: Check | ForeignKey) -> None:
    binder, connection = Binder(frame).inside(table), frame.context.store(table.database).connection
    if isinstance(constraint, Check):
        holds = compiler.compile_row_expression(binder.condition(constraint.text), table, binder).run
        if all(holds(frame, row) in (None, True) for row in tables.scan(connection, table)):
            return
        kind, subject, columns = "CHECK", table, [constraint.column] if constraint.column else []
    else:
        subject, kind, columns = binder.parent(table, constraint), "FOREIGN KEY", list(constraint.parent_columns)
        complete = " AND ".join(f"child.c{id} IS NOT NULL" for id in constraint.columns)
        equal = " AND ".join(
            f"parent.c{key} = child.c{id}" for id, key in zip(constraint.columns, columns, strict=True)
        )
        orphan = f"NOT EXISTS (SELECT 1 FROM {subject.storage} AS parent WHERE {equal})"
        if not connection.execute(
            f"SELECT 1 FROM {table.storage} AS child WHERE {complete} AND {orphan} LIMIT 1"
        ).fetchall():
            return
    database, schema, name = binder.names(subject)
    column = f", column '{subject.column_by_id(columns[0]).name}'" if len(columns) == 1 else ""
    message = (
        f'The ALTER TABLE statement conflicted with the {kind} constraint "{constraint.name}". The conflict occurred '
        f'in database "{database}", table "{schema}.{name}"{column}.'
    )
    raise SqlError(547, message, state=0)
