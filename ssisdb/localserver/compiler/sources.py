"""Binding of FROM clauses: tables, views, derived tables and joins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ssisdb.localserver.compiler import (
    coercion,
    conditions,
    hash_joins,
    pivots,
    scalars,
    selects,
    table_functions,
    xml_methods,
)
from ssisdb.localserver.compiler.scopes import (
    Base,
    Clause,
    Context,
    Field,
    Item,
    Range,
    Relation,
    Scope,
    Verbs,
    as_range,
    renamed,
    select_list,
)
from ssisdb.localserver.compiler.sqlite import lateral_rows
from ssisdb.localserver.compiler.terms import Label, Storage, Term, Unit, free_aliases
from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.schema import Module, Routine, SchemaObject, Table, TableColumn, View
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold

MAX_VIEW_NESTING = 32
# The common table that holds the OUTPUT of a change nested in an INSERT. No real one can have this name.
OUTPUT_ROWS = ""


@dataclass(slots=True)
class Joined:
    """A FROM item or a join of several. `python` is that of the `Relation`, if it is just one."""

    sql: str
    ranges: list[Range]
    items: list[Item]
    is_join: bool = False
    keeps_right: bool = False
    python: str = ""

    @property
    def operand(self) -> str:
        return f"({self.sql})" if self.is_join else self.sql

    def clauses(self, where: Term | None, unit: Unit) -> str:
        """The FROM and WHERE clauses of a query."""
        return hash_joins.clauses(self.sql, self.items, where, unit)


def bind_all(
    listed: Sequence[nodes.Source], outer: Scope, change: Verbs, target: nodes.Source | None, *, has_where: bool
) -> Joined:
    """A whole FROM clause. `change` reaches the item `target` or, without one, all."""
    unit, was_filtered = outer.unit, outer.unit.is_filtered
    unit.is_filtered |= has_where
    try:
        parts = [bind(node, outer, change, target) for node in listed]
    finally:
        unit.is_filtered = was_filtered
    # SQLite joins strictly left to right, where T-SQL's comma binds least.
    sql = ", ".join(part.operand if part.keeps_right and number else part.sql for number, part in enumerate(parts))
    ranges = [each for part in parts for each in part.ranges]
    check_names(ranges)
    return Joined(sql, ranges, [item for part in parts for item in part.items])


def check_names(ranges: Sequence[Range]) -> None:
    seen: dict[str, Range] = {}
    for each in ranges:
        name = each.names[-1]
        other = seen.setdefault(fold(name), each)
        if other is each or not name:
            continue
        if len(each.names) == len(other.names) == 1:
            raise CompileError(1011, f"The correlation name '{name}' is specified multiple times in a FROM clause.")
        if len(each.names) != len(other.names):
            raise CompileError(1012, f"The correlation name '{name}' has the same exposed name as table '{name}'.")
        if other.is_called(each.names):
            message = (
                f'The objects "{name}" and "{name}" in the FROM clause have the same exposed names. Use correlation '
                "names to distinguish them."
            )
            raise CompileError(1013, message)


def bind(node: nodes.Source, outer: Scope, change: Verbs = (), target: nodes.Source | None = None) -> Joined:
    if isinstance(node, nodes.Join):
        return _join(node, outer, change, target)
    joined = _item(node, outer, change if target is None or node is target else ())
    joined.ranges[0].is_target = node is target
    return joined


def _item(node: nodes.Source, outer: Scope, change: Verbs) -> Joined:
    match node:
        case nodes.TableName():
            return _named(node, outer, change)
        case nodes.Derived():
            relation, name = renamed(selects.bind(node.query, outer, change), node.columns, node.alias), node.alias
        case nodes.TableFunction():
            name = node.alias or node.name.name
            relation = table_functions.bind(node, outer, change)
            if node.columns and not table_functions.is_built_in(node.name):
                raise CompileError(317, f"Table-valued function '{node.name.name}' cannot have a column alias.")
            if node.columns:
                relation = renamed(relation, node.columns, name)
            if not node.alias and table_functions.is_built_in(node.name):
                name = ""
        case nodes.BulkFile():
            relation, name = renamed(table_functions.bulk_file(node, outer), node.columns, node.alias), node.alias
        case nodes.XmlNodes():
            relation, name = xml_methods.bind_nodes(node, outer), node.alias
        case nodes.Pivot():
            relation, name = pivots.pivot(node, outer), node.alias
        case nodes.Unpivot():
            relation, name = pivots.unpivot(node, outer), node.alias
        case nodes.ChangeOutput():
            if OUTPUT_ROWS not in outer.context.common:
                message = (
                    "A nested INSERT, UPDATE, DELETE, or MERGE statement is allowed only as the source of an INSERT."
                )
                raise CompileError(10729, message, severity=15)
            relation, name = renamed(outer.context.common[OUTPUT_ROWS](()), node.columns, node.alias), node.alias
        case _:
            assert isinstance(node, nodes.Unsupported)
            raise NotSupported(node.construct)
    return _of_relation(relation, outer, (name,))


def _of_relation(relation: Relation, outer: Scope, names: tuple[str, ...]) -> Joined:
    sql, rows = as_range(relation, outer.unit, names)
    width = len(rows.fields) + sum(len(base.columns) for base in rows.bases)
    columns = [f"{rows.alias}.c{position}" for position in range(width)]
    item = Item(sql, rows.alias, columns, has_rowid=False, is_whole=relation.is_whole, source=relation.source)
    return Joined(sql, [rows], [item], python=relation.python)


def find(name: nodes.ObjectName, context: Context) -> Table | View:
    argument = context.arguments.get(fold(name.name))
    found = argument if isinstance(argument, Table) else context.binder.find(name)
    if found is None and name.name.startswith("@"):
        raise CompileError(1087, f'Must declare the table variable "{name}".', severity=15, state=2)
    if isinstance(found, Routine) and found.kind in ("IF", "TF"):
        raise CompileError(216, f"Parameters were not supplied for the function '{name}'.")
    if not isinstance(found, Table | View):
        raise CompileError(208, f"Invalid object name '{name}'.")
    return found


def _named(node: nodes.TableName, outer: Scope, change: Verbs) -> Joined:
    context, name = outer.context, node.name
    common = None if name.schema or name.database else context.common.get(fold(name.name))
    if common:
        return _of_relation(common(change), outer, (node.alias or name.name,))
    return bind_object(find(name, context), node, outer, change)


def bind_object(found: Table | View, node: nodes.TableName, outer: Scope, change: Verbs) -> Joined:
    context, name = outer.context, node.name
    for verb in change or ("SELECT",):
        context.binder.demand(found, verb, node.hints)
    names = (node.alias,) if node.alias else (*context.binder.names(found)[:2], name.name)
    if name.schema and not node.alias:
        names = (names[0], name.schema, name.name)  # a synonym's own
    if isinstance(found, View):
        return _view(found, names, outer, change)
    alias = outer.unit.alias()

    indexes = [index.columns for index in found.indexes if index.enabled and not index.columnstore]
    storage = {id: Storage.INDEXED for ids in indexes for id in ids} | {ids[0]: Storage.LEADING for ids in indexes}

    def read(position: int, column: TableColumn) -> Term:
        sql = f"{alias}.{column.storage}"
        return Term(
            column.type, sql, None, column.nullable, Label.IMPLICIT, storage=storage.get(column.id, Storage.COLUMN)
        )

    rows = Range(names, alias, table_fields(found, found.columns, alias, read, context), item=found)
    rows.written = str(name)
    if change:
        rows.bases = (Base(alias, found, (f"{alias}.rowid", *[f"{alias}.{each.storage}" for each in found.columns])),)
    stored = {each.id: f"{alias}.{each.storage}" for each in found.columns}
    columns = [*[stored.get(id, "NULL") for id in range(max(stored) + 1)], f"{alias}.rowid"]
    item = Item(f"{outer.unit.table(found)} AS {alias}", alias, columns, has_rowid=True, table=found)
    return Joined(item.sql, [rows], [item])


def _view(view: View, names: tuple[str, ...], outer: Scope, change: Verbs) -> Joined:
    is_trapped = any(outer.binder.triggers(view, verb) for verb in change)
    joined = _of_relation(expand(view, outer.context, {}, () if is_trapped else change), outer, names)
    rows = joined.ranges[0]
    rows.item = view
    if is_trapped:
        rows.bases = (Base(rows.alias, view, ("NULL", *[each.term.sql for each in rows.fields])),)
        rows.fields = [replace(each, origin=(rows.alias, at), identity=False) for at, each in enumerate(rows.fields)]
    elif view.check_option:
        shown = [f"SELECT {', '.join(base.columns[1:])} FROM {joined.sql}" for base in rows.bases]
        rows.bases = tuple(
            replace(base, visible=(*base.visible, sql)) for base, sql in zip(rows.bases, shown, strict=True)
        )
    return joined


def table_fields(
    owner: SchemaObject,
    columns: Sequence[TableColumn],
    alias: str,
    read: Callable[[int, TableColumn], Term],
    context: Context,
) -> list[Field]:
    """A table's columns, given how to read a stored one."""
    fields = [
        Field(
            each.name, read(position, each), bool(each.identity), bool(each.computed), each.rowguid, (alias, position)
        )
        for position, each in enumerate(columns)
    ]
    for each, column in zip(fields, columns, strict=True):
        if not column.stored:
            inner = Context(context.unit, context.binder.inside(owner), depth=context.depth)
            scope = Scope(inner, [Range((owner.name,), alias, fields)])
            term = coercion.convert(
                context.unit, scalars.bind(inner.binder.expression(column.computed), scope), column.type
            )
            each.term = replace(term, nullable=column.nullable, label=Label.IMPLICIT, is_constant=False, constant=None)
            if read(0, column).run is None:
                # Even a constant must be NULL in the missing rows of an outer join.
                each.term.sql, each.term.run = f"(CASE WHEN {alias}.rowid NOTNULL THEN {term.sql} END)", None
    return fields


def expand(module: Module, context: Context, arguments: Mapping[str, Term | Table], change: Verbs) -> Relation:
    """The query of a view or an inline function."""
    if context.depth >= MAX_VIEW_NESTING:
        message = (
            f"Maximum stored procedure, function, trigger, or view nesting level exceeded (limit {MAX_VIEW_NESTING})."
        )
        raise CompileError(217, message)
    query, columns = context.binder.definition(module)
    inner = Context(context.unit, context.binder.inside(module), arguments=arguments, depth=context.depth + 1)
    relation = selects.bind(query, Scope(inner), change)
    if isinstance(module, View) and len(relation.fields) < len(module.columns):
        raise CompileError(
            4502, f"View or function '{module.name}' has more column names specified than columns defined."
        )
    if isinstance(module, View) and module.columns:
        # A view's * stands for the columns that it had when it was created.
        columns = tuple(each.name for each in module.columns)
        if len(relation.fields) > len(columns):
            relation = _first_columns(relation, len(columns), inner)
    return renamed(relation, columns, module.name)


def _first_columns(relation: Relation, count: int, context: Context) -> Relation:
    item, rows = as_range(relation, context.unit, ())
    columns = [each.term.sql for each in rows.fields[:count]] + [sql for base in rows.bases for sql in base.columns]
    return Relation(f"SELECT {select_list(columns)} FROM {item}", rows.fields[:count], bases=rows.bases)


def _join(node: nodes.Join, outer: Scope, change: Verbs, target: nodes.Source | None) -> Joined:
    left = bind(node.left, outer, change, target)
    if node.kind.endswith("APPLY"):
        right = _applied(bind(node.right, outer.child(left.ranges, Clause.FROM), change, target), left, outer)
    else:
        right = bind(node.right, outer, change, target)
    on = None
    if node.on:
        check_names(left.ranges + right.ranges)
        on = conditions.bind(node.on, outer.child(left.ranges + right.ranges, Clause.ON))
    kind = {"CROSS": "INNER", "CROSS APPLY": "INNER", "OUTER APPLY": "LEFT"}.get(node.kind, node.kind)
    return join(kind, left, right, on)


def join(kind: str, left: Joined, right: Joined, on: Term | None) -> Joined:
    keeps_left, keeps_right = kind in ("LEFT", "FULL"), kind in ("RIGHT", "FULL")
    ranges = [each.optional() if keeps_right else each for each in left.ranges]
    ranges += [each.optional() if keeps_left else each for each in right.ranges]
    items = [replace(each, is_free=False) if keeps_right else each for each in left.items]
    if right.is_join:
        items += [replace(each, is_free=False) for each in right.items]
    else:
        items.append(replace(right.items[0], kind=kind, on=on, is_free=kind == "INNER" and not left.keeps_right))
    sql = f"{left.sql} {kind} JOIN {right.operand} ON {on.sql if on else 1}"
    return Joined(sql, ranges, items, True, keeps_right or left.keeps_right)


def _applied(right: Joined, left: Joined, outer: Scope) -> Joined:
    """The right side of APPLY, in a form that may read the left side's columns."""
    # (SELECT NEWID()) gives each row a value of its own, as if it read one of the row's columns.
    is_random = "FROM" not in right.sql and any(call in right.sql for call in outer.unit.random_calls)
    if not is_random and not free_aliases(right.sql) & {each.alias for each in left.ranges}:
        return right
    if right.is_join:
        raise NotSupported("APPLY of a parenthesized join")
    [item] = right.items
    read = ", ".join(each.columns[-1] for each in left.items)
    query = f"SELECT *, {read} FROM {right.sql}" if is_random else f"SELECT * FROM {right.sql}"
    rows = right.python or lateral_rows(outer.unit, len(item.columns), query)
    item = replace(item, sql=f"{rows} AS {item.alias}", is_whole=False, source=None)
    return Joined(item.sql, right.ranges, [item])
