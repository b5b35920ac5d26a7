"""WITH. A common table is bound anew wherever it is named, as a view is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ssisdb.localserver.compiler import aggregates, selects
from ssisdb.localserver.compiler.scopes import Context, Field, Relation, Scope, Verbs, of_python, renamed, select_list
from ssisdb.localserver.compiler.sqlite import Statement, python_rows
from ssisdb.localserver.compiler.terms import free_columns
from ssisdb.localserver.environment import active
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Kind, Value


def declare(tables: Sequence[nodes.CommonTable], scope: Scope) -> Scope:
    if not tables:
        return scope
    context = scope.context
    for number, table in enumerate(tables):
        if not table.name:
            raise NotSupported("WITH XMLNAMESPACES")
        if any(fold(table.name) == fold(earlier.name) for earlier in tables[:number]):
            raise CompileError(239, f"Duplicate common table expression name '{table.name}' was specified.")
        context = with_table(context, table.name, _binder(table, context))
    return replace(scope, context=context)


def with_table(context: Context, name: str, bind: Callable[[Verbs], Relation]) -> Context:
    return replace(context, common={**context.common, fold(name): bind})


def _binder(table: nodes.CommonTable, context: Context) -> Callable[[Verbs], Relation]:
    if _references(table.query, table.name):
        return lambda change: _recursive(table, context)
    return lambda change: renamed(selects.bind(table.query, Scope(context), change), table.columns, table.name)


def _references(node: nodes.Node, name: str) -> int:
    tables = (each.name for each in node.walk() if isinstance(each, nodes.TableName))
    return sum(not each.schema and not each.database and fold(each.name) == fold(name) for each in tables)


def _recursive(table: nodes.CommonTable, context: Context) -> Relation:
    """As in SQL Server, each recursive member runs once for each row, and the newest row is taken first."""
    name, unit, body = table.name, context.unit, table.query.body
    if not isinstance(body, nodes.SetOperation) or body.operator != "UNION ALL":
        message = f"Recursive common table expression '{name}' does not contain a top-level UNION ALL operator."
        raise CompileError(252, message)
    split = next(number for number, operand in enumerate(body.operands) if _references(operand, name))
    if split == 0:
        raise CompileError(246, f'No anchor member was specified for recursive query "{name}".')
    anchors = body.operands[0] if split == 1 else nodes.SetOperation("UNION ALL", body.operands[:split])
    anchor = renamed(selects.bind(nodes.Query(anchors), Scope(context)), table.columns, name)
    alias = unit.alias()
    fields = [
        Field(each.name, replace(each.read_as(f"{alias}.c{position}").term, type=each.column.type, nullable=True))
        for position, each in enumerate(anchor.fields)
    ]
    current = [each.term.sql for each in fields]
    inner = Scope(with_table(context, name, lambda change: Relation(f"SELECT {select_list(current)}", fields)))
    members = [_member(operand, name, fields, inner) for operand in body.operands[split:]]
    outer = [column for column in free_columns(" ".join([anchor.sql, *members])) if column not in current]
    first = Statement(unit, anchor.sql, outer, nested=True)
    steps = [Statement(unit, member, [*current, *outer], nested=True) for member in members]
    limit = unit.max_recursion

    def rows(*given: Value) -> Iterator[Row]:
        frame = active.frame
        anchors = first.all(frame, given)
        yield from anchors
        pending = [(0, row) for row in anchors]
        while pending:
            level, row = pending.pop()
            for step in steps:
                for child in step.all(frame, row + given):
                    if level >= limit > 0:
                        raise _exhausted(limit)
                    yield child
                    pending.append((level + 1, child))

    return of_python(python_rows(unit, len(fields), rows, outer), fields)


def _exhausted(limit: int) -> SqlError:
    message = f"The statement terminated. The maximum recursion {limit} has been exhausted before statement completion."
    return SqlError(530, message)


def _member(operand: nodes.QueryBody, name: str, fields: Sequence[Field], scope: Scope) -> str:
    _check_member(operand, name)
    relation = selects.bind(nodes.Query(operand), scope)
    if len(relation.fields) != len(fields):
        raise selects.unequal_operands()
    for own, anchored in zip(relation.fields, fields, strict=True):
        type = own.term.type
        if type.kind is not Kind.NULL and replace(type, collation="") != replace(anchored.term.type, collation=""):
            message = (
                f'Types don\'t match between the anchor and the recursive part in column "{anchored.name}" of '
                f'recursive query "{name}".'
            )
            raise CompileError(240, message)
    return relation.sql


def _check_member(operand: nodes.QueryBody, name: str) -> None:
    while isinstance(operand, nodes.Query):
        operand = operand.body
    part = f"the recursive part of a recursive common table expression '{name}'"
    count = _references(operand, name)
    if count == 0:
        raise CompileError(247, f'An anchor member was found in the recursive part of recursive query "{name}".')
    if count > 1:
        raise CompileError(
            253, f"Recursive member of a common table expression '{name}' has multiple recursive references."
        )
    for each in operand.walk():
        if isinstance(each, nodes.Subquery | nodes.Exists | nodes.Quantified) and _references(each.query, name):
            raise CompileError(465, "Recursive references are not allowed in subqueries.")
        if isinstance(each, nodes.Join) and each.kind in ("LEFT", "RIGHT", "FULL"):
            raise CompileError(462, f"Outer join is not allowed in {part}.")
        if isinstance(each, nodes.Select) and each.distinct:
            raise CompileError(460, f"DISTINCT operator is not allowed in {part}.")
        if isinstance(each, nodes.Select) and each.top:
            raise CompileError(461, f"The TOP or OFFSET operator is not allowed in {part}.")
        is_aggregate = isinstance(each, nodes.Call) and not each.window and aggregates.handles(each.name)
        if is_aggregate or (isinstance(each, nodes.Select) and (each.groups or each.having)):
            raise CompileError(467, f"GROUP BY, HAVING, or aggregate functions are not allowed in {part}.")
