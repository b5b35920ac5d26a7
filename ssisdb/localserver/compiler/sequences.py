"""NEXT VALUE FOR, and the many places where SQL Server forbids it."""

from collections.abc import Sequence

from ssisdb.localserver.compiler import windows
from ssisdb.localserver.compiler.scopes import Clause, Scope
from ssisdb.localserver.compiler.terms import Term
from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold

_FUNCTION = "NEXT VALUE FOR function"


def _uses(node: nodes.Node) -> list[nodes.NextValue]:
    return [each for each in node.walk() if isinstance(each, nodes.NextValue)]


def _forbidden(number: int, message: str) -> CompileError:
    return CompileError(number, f"{_FUNCTION} {message}", severity=15)


def bind(node: nodes.NextValue, scope: Scope) -> Term:
    if scope.clause not in (Clause.SELECT, Clause.VALUES, Clause.SET, Clause.SCALAR):
        raise _forbidden(
            11720, "is not allowed in the TOP, OVER, OUTPUT, ON, WHERE, GROUP BY, HAVING, or ORDER BY clauses."
        )
    unit, operation = scope.unit, scope.binder.next_value(node.sequence)
    unit.draws_from_sequence = True
    result = unit.apply(node.sequence, operation.type, operation.run, (), volatile=True)
    result.nullable = False
    window = node.window
    if window and window.partition:
        raise _forbidden(11716, "does not support the PARTITION BY clause.")
    if window and not window.order:
        raise _forbidden(11718, "does not support an empty OVER clause.")
    if window and scope.clause is Clause.SET:
        raise _forbidden(
            11717, "does not support the OVER clause in default constraints, UPDATE statements, or MERGE statements."
        )
    if window and scope.ranges:
        # SQLite evaluates a select list in the order of its window.
        place = f"row_number() {windows.over(nodes.Call(_FUNCTION, window=window), scope)}"
        result.sql, result.run = unit.call(lambda number: operation.run(), place, volatile=True), None
    return result


def check_places(statement: nodes.Node) -> None:
    """The rules that depend on what lies around a use."""
    top = statement.source if isinstance(statement, nodes.Insert) else statement
    for node in statement.walk():
        if isinstance(node, nodes.Query) and node is not top and _uses(node):
            message = (
                "is not allowed in check constraints, default objects, computed columns, views, user-defined "
                "functions, user-defined aggregates, user-defined table types, sub-queries, common table "
                "expressions, derived tables or return statements."
            )
            raise _forbidden(11719, message)
        is_choice = isinstance(node, nodes.Call) and node.name in ("CHOOSE", "COALESCE", "ISNULL", "NULLIF")
        if (is_choice or isinstance(node, nodes.Case)) and _uses(node):
            raise _forbidden(11741, "cannot be used within CASE, CHOOSE, COALESCE, IIF, ISNULL and NULLIF.")
        if isinstance(node, nodes.Query):
            _check_query(node)
        elif isinstance(node, nodes.Select):
            _check_once(node.items)
        elif isinstance(node, nodes.Values):
            for row in node.rows:
                _check_once(row)
        elif isinstance(node, nodes.Update):
            _check_once(node.assignments)


def _check_query(query: nodes.Query) -> None:
    body, uses = query.body, _uses(query)
    select = body if isinstance(body, nodes.Select) else None
    if uses and (isinstance(body, nodes.SetOperation) or (select and select.distinct)):
        raise _forbidden(
            11721,
            "cannot be used directly in a statement that uses a DISTINCT, UNION, UNION ALL, EXCEPT or INTERSECT "
            "operator.",
        )
    if uses and (query.offset or (select and select.top)):
        raise _forbidden(11739, "cannot be used if ROWCOUNT option has been set, or the query contains TOP or OFFSET.")
    if query.order and any(not each.window for each in uses):
        raise _forbidden(
            11723,
            "cannot be used directly in a statement that contains an ORDER BY clause unless the OVER clause is "
            "specified.",
        )


def _check_once(row: Sequence[nodes.Node]) -> None:
    names = [fold(each.sequence.name) for item in row for each in _uses(item)]
    if len(set(names)) < len(names):
        raise NotSupported("NEXT VALUE FOR the same sequence twice in one row")
