"""ALTER TABLE."""

from dataclasses import replace
from typing import TypeVar

from ssisdb.localserver.ddl import dependents, places, rebuilding
from ssisdb.localserver.ddl.indexes import check_unreferenced
from ssisdb.localserver.ddl.table_builder import TableBuilder, refused
from ssisdb.localserver.ddl.tables import set_identity
from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.records import Class, ExtendedProperty
from ssisdb.localserver.schema import Check, ForeignKey, Index, Table, TableColumn, Trigger
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import converter

C = TypeVar("C", Check, ForeignKey)

_VARYING = (t.Kind.VARCHAR, t.Kind.NVARCHAR, t.Kind.VARBINARY)


def _builder(frame: Frame, table: Table) -> TableBuilder:
    binder = Binder(frame)
    if table.database > 0:
        binder.namespace = binder.namespace._replace(collation=frame.context.record(table.database).collation)
    return TableBuilder(binder, table)


@runs(tree.AddToTable)
def _add(node: tree.AddToTable, frame: Frame) -> None:
    old = places.existing_table(frame, node.table)
    new = _builder(frame, old).add(node.elements)
    known = {constraint.id for constraint in old.constraints}

    def marked(constraints: tuple[C, ...]) -> tuple[C, ...]:
        return tuple(each if each.id in known else replace(each, trusted=node.check) for each in constraints)

    new = replace(new, checks=marked(new.checks), foreign_keys=marked(new.foreign_keys))
    filled = {
        fold(each.column) for each in node.elements if isinstance(each, tree.DefaultDefinition) and each.with_values
    }
    new = rebuilding.alter(frame, old, new, [column.id for column in new.columns if fold(column.name) in filled])
    added: tuple[Check | ForeignKey, ...] = (*new.checks, *new.foreign_keys)
    for constraint in added:
        if node.check and constraint.id not in known:
            rebuilding.verify(frame, new, constraint)


def _column(table: Table, name: str, action: str) -> TableColumn:
    column = table.column(name)
    if column is None:
        raise refused(
            4924, f"ALTER TABLE {action} COLUMN failed because column '{name}' does not exist in table '{table.name}'."
        )
    return column


def _in_use(column: TableColumn, user: tuple[str, str], action: str) -> SqlError:
    kind = user[0] if user[0] in ("index", "column") else "object"
    message = f"The {kind} '{user[1]}' is dependent on column '{column.name}'."
    return refused(
        5074,
        f"{message} ALTER TABLE {action} COLUMN {column.name} failed because one or more objects access this column.",
    )


@runs(tree.AlterColumn)
def _alter_column(node: tree.AlterColumn, frame: Frame) -> None:
    table = places.existing_table(frame, node.table)
    old, builder = _column(table, node.column.name, "ALTER"), _builder(frame, table)
    of = builder.declared_type(node.column)
    if old.computed or t.Kind.TIMESTAMP in (old.type.kind, of.kind):
        raise refused(
            4928, f"Cannot alter column '{old.name}' because it is '{'COMPUTED' if old.computed else 'timestamp'}'."
        )
    if old.identity and (node.column.nullable or not of.is_whole):
        raise refused(2749, f"Identity column '{old.name}' must be of an integer type, and nonnullable.", 2)
    converter(old.type, of)
    assert node.column.type
    nullable = node.column.nullable is not False and not old.identity
    new = replace(old, type=of, nullable=nullable, alias_type=Binder(frame).alias_id(node.column.type))
    same = of == old.type
    longer = of.kind in _VARYING and of == replace(old.type, length=of.length) and of.length >= old.type.length > 0
    is_primary = any(index.constraint == "PRIMARY KEY" and old.id in index.columns for index in table.indexes)
    allowed = {
        "default": of.kind is old.type.kind,
        "check": same or longer,
        "index": (same or longer) and (nullable == old.nullable or (nullable and not is_primary)),
        "key": same,
    }
    for user in dependents.of_column(frame.context.catalog(table.database), table, old):
        if not allowed.get(user[0]):
            raise _in_use(old, user, "ALTER")
    builder.put_column(new)
    rebuilding.alter(frame, table, builder.table)


@runs(tree.DropFromTable)
def _drop(node: tree.DropFromTable, frame: Frame) -> None:
    old = new = places.existing_table(frame, node.table)
    for kind, name, if_exists in node.items:
        if kind == "CONSTRAINT":
            new = _without_constraint(frame, new, name, if_exists)
        elif new.column(name) or not if_exists:
            new = _without_column(frame, new, _column(new, name, "DROP"))
    rebuilding.alter(frame, old, new)


def _without_column(frame: Frame, table: Table, column: TableColumn) -> Table:
    catalog = frame.context.catalog(table.database)
    for user in dependents.of_column(catalog, table, column):
        raise _in_use(column, user, "DROP")
    if len(table.columns) == 1:
        message = (
            f"ALTER TABLE DROP COLUMN failed because '{column.name}' is the only data column in table '{table.name}'."
        )
        raise refused(4923, f"{message} A table must have at least one data column.")
    if column.identity:
        set_identity(frame, table, None)
    place = (Class.OBJECT_OR_COLUMN, table.id, column.id)
    properties = [each for each in catalog.all(ExtendedProperty) if (each.on, each.major, each.minor) == place]
    places.change(frame, table.database, remove=properties)
    return replace(table, columns=tuple(each for each in table.columns if each is not column))


def _without_constraint(frame: Frame, table: Table, name: str, if_exists: bool) -> Table:
    gone = next((each for each in table.constraints if fold(each.name) == fold(name)), None)
    if gone is None:
        if if_exists:
            return table
        raise SqlError(3728, f"'{name}' is not a constraint.")
    if isinstance(gone, Index):
        check_unreferenced(frame, table, gone)
    return replace(
        table,
        columns=tuple(replace(each, default=None) if each.default is gone else each for each in table.columns),
        indexes=tuple(each for each in table.indexes if each is not gone),
        checks=tuple(each for each in table.checks if each is not gone),
        foreign_keys=tuple(each for each in table.foreign_keys if each is not gone),
    )


@runs(tree.EnableConstraints)
def _enable_constraints(node: tree.EnableConstraints, frame: Frame) -> None:
    table, names = places.existing_table(frame, node.table), {fold(name): name for name in node.names}
    for missing in names.keys() - {fold(each.name) for each in (*table.checks, *table.foreign_keys)}:
        raise SqlError(4917, f"Constraint '{names[missing]}' does not exist.", state=0)

    def switched(constraint: C) -> C:
        if names and fold(constraint.name) not in names:
            return constraint
        if node.enabled and node.check:
            rebuilding.verify(frame, table, constraint)
        return replace(constraint, enabled=node.enabled, trusted=node.enabled and (node.check or constraint.trusted))

    checks, keys = tuple(switched(each) for each in table.checks), tuple(switched(each) for each in table.foreign_keys)
    places.change(frame, table.database, [replace(table, checks=checks, foreign_keys=keys)])


@runs(tree.EnableTriggers)
def _enable_triggers(node: tree.EnableTriggers, frame: Frame) -> None:
    parent = places.existing(frame, node.table)
    if parent is None:
        raise places.not_found(node.table, 1088)
    triggers = {
        fold(each.name): each
        for each in frame.context.catalog(parent.database).all(Trigger)
        if each.parent == parent.id
    }
    for name in node.names:
        if fold(name) not in triggers:
            raise SqlError(
                4920, f"ALTER TABLE failed because trigger '{name}' on table '{parent.name}' does not exist.", state=0
            )
    chosen = [triggers[fold(name)] for name in node.names] or triggers.values()
    places.change(frame, parent.database, [replace(trigger, enabled=node.enabled) for trigger in chosen])
