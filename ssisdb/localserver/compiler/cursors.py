"""A cursor's query, which also tells which stored rows each of its rows was made from."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

from ssisdb.localserver.compiler import api, row_terms, selects
from ssisdb.localserver.compiler.scopes import Context, Scope
from ssisdb.localserver.compiler.terms import Unit
from ssisdb.localserver.environment import Binder, Frame
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import IN_MEMORY, SchemaObject
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import Column


@dataclass(frozen=True, slots=True)
class CursorRows:
    """Each key holds a rowid for each of `tables`. There are none if rows are grouped, merged or only copied."""

    columns: tuple[Column, ...]
    rows: list[Row]
    tables: tuple[SchemaObject, ...]
    keys: list[Row]


def compile_cursor(query: nodes.Query, binder: Binder, *, keyed: bool) -> Callable[[Frame], CursorRows]:
    plan = api.compile_query(query, binder)
    if plan.assign or (query.first_select and query.first_select.into):
        raise CompileError(154, "variable assignment is not allowed in a cursor declaration.", severity=15, state=3)
    scope = Scope(Context(Unit(query.max_recursion), binder))
    relation = selects.bind(query, scope, ("SELECT",)) if keyed else None
    if not relation or not relation.bases or any(base.item.database == IN_MEMORY for base in relation.bases):
        return lambda frame: CursorRows(plan.columns, list(plan.rows(frame)), (), [])
    width, tables = len(relation.fields), tuple(base.item for base in relation.bases)
    rowids = list(accumulate((len(base.columns) for base in relation.bases[:-1]), initial=width))
    stream = row_terms.rows_of(relation, scope)

    def read(frame: Frame) -> CursorRows:
        pairs = [(row[:width], tuple(row[at] for at in rowids)) for row in stream(frame)]
        return CursorRows(plan.columns, [row for row, _ in pairs], tables, [key for _, key in pairs])

    return read
