"""What the interpreter calls: each function binds one node, and gives code that any session may run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ssisdb.localserver.compiler import (
    assignments,
    changes,
    conditions,
    inserts,
    row_terms,
    scalars,
    selects,
    sequences,
    serialization,
)
from ssisdb.localserver.compiler.new_rows import LoadOptions
from ssisdb.localserver.compiler.scopes import Context, Relation, Scope
from ssisdb.localserver.compiler.targets import CompiledChange
from ssisdb.localserver.compiler.terms import Run, Unit
from ssisdb.localserver.environment import Binder, Frame
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table, View
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import NTEXT, Column, Kind, SqlType, Value

__all__ = [
    "CompiledChange",
    "CompiledExpression",
    "CompiledQuery",
    "RowExpression",
    "compile_change",
    "compile_condition",
    "compile_expression",
    "compile_load",
    "compile_query",
    "compile_row_expression",
]


@dataclass(frozen=True, slots=True)
class CompiledExpression:
    type: SqlType
    run: Callable[[Frame], Value]


@dataclass(frozen=True, slots=True)
class RowExpression:
    """A condition gives True, False or None."""

    type: SqlType
    nullable: bool
    run: Run


@dataclass(frozen=True, slots=True)
class CompiledQuery:
    """`rows` is a generator. A SELECT that sets variables has `assign` instead, which gives its count of rows."""

    columns: tuple[Column, ...]
    rows: Callable[[Frame], Iterator[Row]]
    assign: Callable[[Frame], int] | None = None


def _scope(binder: Binder, max_recursion: int | None = None) -> Scope:
    return Scope(Context(Unit(max_recursion), binder))


@contextmanager
def _binding(node: nodes.Node, binder: Binder, max_recursion: int | None = None) -> Iterator[Scope]:
    scope = _scope(binder, max_recursion)
    yield scope
    if scope.unit.draws_from_sequence:
        sequences.check_places(node)


def compile_expression(node: nodes.Expression, binder: Binder) -> CompiledExpression:
    with _binding(node, binder) as scope:
        term = scalars.bind(node, scope)
    run = row_terms.runner(term)
    return CompiledExpression(term.type, lambda frame: run(frame, ()))


def compile_condition(node: nodes.Condition, binder: Binder) -> Callable[[Frame], bool | None]:
    run = row_terms.runner(conditions.bind(node, _scope(binder)))
    return lambda frame: None if (value := run(frame, ())) is None else bool(value)


def compile_row_expression(node: nodes.Expression | nodes.Condition, table: Table, binder: Binder) -> RowExpression:
    scope = row_terms.row_scope(table, _scope(binder).context)
    if any(isinstance(each, nodes.Query) for each in node.walk()):
        raise row_terms.misplaced_subquery()
    term = scalars.bind(node, scope) if isinstance(node, nodes.Expression) else conditions.bind(node, scope)
    return RowExpression(term.type, term.nullable, row_terms.runner(term))


def compile_query(query: nodes.Query, binder: Binder) -> CompiledQuery:
    """INTO is the caller's business."""
    with _binding(query, binder, query.max_recursion) as scope:
        return _query(query, scope)


def _query(query: nodes.Query, scope: Scope) -> CompiledQuery:
    listed = query.first_select.items if query.first_select else ()
    if variables := [item.variable for item in listed if isinstance(item, nodes.SelectItem) and item.variable]:
        return CompiledQuery((), lambda frame: iter(()), assignments.compile_select(query, variables, scope))
    relation = selects.bind(query, scope)
    if query.serialize and relation.fields[0].term.type.kind is not Kind.XML:
        return _document(query.serialize, relation)
    return CompiledQuery(tuple(each.column for each in relation.fields), row_terms.rows_of(relation, scope))


def _document(clause: nodes.ForClause, relation: Relation) -> CompiledQuery:
    """A client gets the text of FOR XML or FOR JSON in pieces, a row each."""
    term = relation.fields[0].term
    run, length = row_terms.runner(term), serialization.CHUNK_LENGTH

    def rows(frame: Frame) -> Iterator[Row]:
        text = run(frame, ()) or ""
        return ((text[start : start + length],) for start in range(0, len(text), length))

    type = NTEXT if clause.format == "XML" else term.type
    return CompiledQuery((Column(serialization.COLUMN_NAMES[clause.format], type),), rows)


def compile_change(node: nodes.Change, binder: Binder) -> CompiledChange:
    with _binding(node, binder, node.max_recursion) as scope:
        return changes.compile_change(node, scope)


def compile_load(
    target: Table | View,
    names: Sequence[str],
    types: Sequence[SqlType],
    binder: Binder,
    *,
    bulk: bool = False,
    keep_identity: bool = False,
    keep_nulls: bool = True,
    check_constraints: bool = True,
    fire_triggers: bool = True,
) -> Callable[[Frame, Sequence[Row]], int]:
    """For rows from outside a query. Without `names` they go to the columns that INSERT would take."""
    options = LoadOptions(bulk, keep_identity, keep_nulls, check_constraints, fire_triggers)
    return inserts.Load(target, names, types, _scope(binder), options).run
