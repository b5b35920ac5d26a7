"""Expressions over one row that Python holds: defaults, computed columns, CHECK constraints and OUTPUT."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ssisdb.localserver.compiler import coercion, scalars, sources
from ssisdb.localserver.compiler.scopes import Context, Field, Range, Relation, Scope
from ssisdb.localserver.compiler.sqlite import Statement
from ssisdb.localserver.compiler.terms import Label, Run, Term
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table, TableColumn, View
from ssisdb.localserver.values import conversions
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import SqlType


def layout(item: Table | View) -> Sequence[TableColumn]:
    """The columns of the rows that a change makes. For a view's trigger they are plain values."""
    if isinstance(item, Table):
        return item.columns
    return [TableColumn(id=each.id, name=each.name, type=each.type) for each in item.columns]


def cell(position: int, type: SqlType, alias: str, nullable: bool = True) -> Term:
    return Term(type, f"{alias}.c{position}", lambda frame, row: row[position], nullable, Label.IMPLICIT)


def row_fields(item: Table | View, context: Context, start: int = 0) -> list[Field]:
    """The columns of a whole row that lies from `start` on."""
    alias = context.unit.alias()

    def read(position: int, column: TableColumn) -> Term:
        return cell(start + position, column.type, alias, column.nullable)

    return sources.table_fields(item, layout(item), alias, read, context)


def inside(item: Table | View, context: Context) -> Context:
    return Context(context.unit, context.binder.inside(item))


def row_scope(table: Table, context: Context) -> Scope:
    """`context` is that of the table's own texts."""
    return Scope(context, [Range(context.binder.names(table), "", row_fields(table, context))])


def runner(term: Term) -> Run:
    if term.run is None:
        raise misplaced_subquery()
    return term.run


def misplaced_subquery() -> CompileError:
    message = "Subqueries are not allowed in this context. Only scalar expressions are allowed."
    return CompileError(1046, message, severity=15)


def assigner(source: SqlType, item: Table | View, column: TableColumn, context: Context) -> Converter | None:
    if source == column.type:
        return None
    return conversions.assigner(source, column.type, context.binder.full_name(item), column.name)


def assigned(term: Term, item: Table | View, column: TableColumn, context: Context) -> Term:
    """The term in the column's type, checked as a value that is to be stored."""
    convert = assigner(term.type, item, column, context)
    return coercion.through(context.unit, term, column.type, convert, ("store", item, column.id))


def default(item: Table | View, column: TableColumn, context: Context) -> Term:
    if column.default is None:
        return context.unit.constant(column.type, None)
    inner = inside(item, context)
    term = scalars.bind(inner.binder.expression(column.default.text), Scope(inner))
    return replace(assigned(term, item, column, context), type=column.type)


def rows_of(relation: Relation, scope: Scope) -> Callable[[Frame], Iterator[Row]]:
    """A generator of a query's rows. One that reads no table needs no SQLite."""
    if relation.direct and all(term.run for row in relation.direct for term in row):
        return evaluated(relation.direct)
    return Statement(scope.unit, relation.sql).stream


def evaluated(rows: Sequence[Sequence[Term]]) -> Callable[[Frame], Iterator[Row]]:
    runs = [[runner(term) for term in row] for row in rows]
    return lambda frame: (tuple([run(frame, ()) for run in row]) for row in runs)
