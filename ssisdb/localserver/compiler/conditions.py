"""Binding of conditions. Their terms are true, false or None (unknown)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ssisdb.localserver.compiler import coercion, scalars, selects
from ssisdb.localserver.compiler.scopes import Scope, as_range
from ssisdb.localserver.compiler.sqlite import closure
from ssisdb.localserver.compiler.terms import Run, Storage, Term, combine
from ssisdb.localserver.environment import Frame, active
from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import like, operators
from ssisdb.localserver.values.coercion import OPERATOR_NAMES, higher
from ssisdb.localserver.values.types import (
    BINARIES,
    BIT,
    NVARCHAR_MAX,
    TEXTS,
    UNICODE,
    VARBINARY_MAX,
    VARCHAR_MAX,
    Kind,
)


def bind(node: nodes.Condition, scope: Scope) -> Term:
    return scope.context.unit.step(_BINDERS[node.__class__](node, scope))


def _comparison(node: nodes.Comparison, scope: Scope) -> Term:
    left, right = scalars.bind(node.left, scope), scalars.bind(node.right, scope)
    operator = node.operator
    if operator in ("=", "<>") and _null_is_a_value(node.left, node.right, scope):
        operator = "IS" if operator == "=" else "IS NOT"
    return compare(operator, left, right, scope)


def _null_is_a_value(left: nodes.Expression, right: nodes.Expression, scope: Scope) -> bool:
    """ANSI_NULLS OFF changes only comparisons with a variable or the NULL literal."""
    return not scope.binder.ansi_nulls and any(
        isinstance(side, nodes.Variable) or side == nodes.Literal("null") for side in (left, right)
    )


def comparable(operator: str, left: Term, right: Term, scope: Scope) -> tuple[Term, Term]:
    left, right = coercion.agree([left, right], OPERATOR_NAMES[operator])
    left_type, right_type = operators.comparison_types(left.type, right.type, operator)
    return coercion.convert(scope.unit, left, left_type), coercion.convert(scope.unit, right, right_type)


def _is_padded(left: Term, right: Term) -> bool:
    """Whether these are binary values that may differ in length. The shorter counts as if it ended in zero bytes."""
    is_binary = left.type.kind in BINARIES and right.type.kind in BINARIES
    return is_binary and not (left.type.kind is Kind.BINARY and left.type == right.type)


def _unpadded(term: Term, scope: Scope) -> Term:
    return coercion.through(scope.unit, term, VARBINARY_MAX, _without_zeros, "unpadded")


def _without_zeros(value: bytes | None) -> bytes | None:
    return value and value.rstrip(b"\0")


def _after_paddings(value: bytes | None) -> bytes | None:
    return None if value is None else value.rstrip(b"\0") + b"\1"


def _compare_padded(operator: str, left: Term, right: Term, scope: Scope) -> Term:
    short = _unpadded(left, scope), _unpadded(right, scope)
    result = _compare(operator, *short)
    for own, other, shortened, low in ((left, right, *short), (right, left, *short[::-1])):
        if operator == "=" and own.is_indexed and not other.volatile:
            # An index finds the range in which all the paddings of a value lie.
            high = scope.unit.call(_after_paddings, other.sql)
            result.sql = f"({own.sql} >= {low.sql} AND {own.sql} < {high} AND {result.sql})"
            shortened.storage = Storage.LEADING if own.storage is Storage.LEADING else Storage.COMPUTED
    return result


def compare(operator: str, left: Term, right: Term, scope: Scope) -> Term:
    left, right = comparable(operator, left, right, scope)
    return _compare_padded(operator, left, right, scope) if _is_padded(left, right) else _compare(operator, left, right)


def _compare(operator: str, left: Term, right: Term) -> Term:
    def build(first: Run, second: Run) -> Run:
        test = operators.comparison(operator, left.type, right.type)
        return lambda frame, row: test(first(frame, row), second(frame, row))

    # varchar and nvarchar sort differently but agree on equality, which may therefore follow an index's collation.
    indexed = [term.type for term in (left, right) if term.is_indexed and operator in ("=", "IS")]
    collation = (indexed[0] if indexed else higher(left.type, right.type)).sqlite_collation
    suffix = f" COLLATE {collation}" if collation else ""
    result = combine(BIT, f"({left.sql} {operator} {right.sql}{suffix})", [left, right], build)
    result.equalities = ((left, right),) if operator == "=" else ()
    return result


def _quantified(node: nodes.Quantified, scope: Scope) -> Term:
    left = scalars.bind(node.left, scope)
    item, rows = as_range(scalars.one_column(node.query, scope), scope.unit, ())
    right = rows.fields[0].term
    if node.operator == ("<>" if node.every else "="):
        left, right = comparable("=", left, right, scope)
        if _is_padded(left, right):
            left, right = _unpadded(left, scope), _unpadded(right, scope)
        sought, listed = _members(left, [right.sql], scope)
        sql = f"({sought} {'NOT IN' if node.every else 'IN'} (SELECT {listed} FROM {item}))"
    else:
        test = compare(node.operator, left, right, scope).sql
        decided = "min(t) = 0 THEN 0" if node.every else "max(t) THEN 1"
        verdict = f"CASE WHEN {decided} WHEN count(t) = count(*) THEN {int(node.every)} END"
        sql = f"(SELECT {verdict} FROM (SELECT {test} AS t FROM {item}))"
    return Term(BIT, sql, closure(scope.unit, sql))


def _members(sought: Term, listed: Sequence[str], scope: Scope) -> tuple[str, str]:
    """The SQL of the two sides of IN. Strings give way to their keys, as in `coercion.sort_key`."""
    if sought.type.kind not in TEXTS or sought.is_indexed or sought.run:
        return sought.compared, ", ".join(listed)
    first, *others = (coercion.text_key(sql, sought.type, scope.unit) for sql in (sought.sql, *listed))
    return first, ", ".join(others)


def _in_list(node: nodes.InList, scope: Scope) -> Term:
    operand = scalars.bind(node.operand, scope)
    items = [scalars.bind(item, scope) for item in node.items]
    loose = [_null_is_a_value(node.operand, item, scope) for item in node.items]
    if any(loose) or operand.type.kind in BINARIES:
        tests = [compare("IS" if each else "=", operand, item, scope) for each, item in zip(loose, items, strict=True)]
        return logical("OR", tests)
    pairs = [comparable("=", operand, item, scope) for item in items]
    lists: dict[str, tuple[Term, list[str]]] = {}
    for left, right in pairs:
        lists.setdefault(left.compared, (left, []))[1].append(right.sql)
    sql = " OR ".join("{} IN ({})".format(*_members(left, rights, scope)) for left, rights in lists.values())
    if operand.run is None:
        return Term(BIT, f"({sql})")
    result = logical("OR", [compare("=", left, right, scope) for left, right in pairs])
    result.sql = f"({sql})"
    return result


def _like(node: nodes.Like, scope: Scope) -> Term:
    given = [scalars.bind(each, scope) for each in (node.operand, node.pattern, node.escape) if each]
    for number, term in enumerate(given, 1):
        if term.type.kind in (Kind.XML, Kind.IMAGE, Kind.SQL_VARIANT):
            raise coercion.invalid_argument(term, number, "like")
    text = NVARCHAR_MAX if any(term.type.kind in UNICODE for term in given) else VARCHAR_MAX
    terms = [term if term.type.kind in TEXTS else coercion.convert(scope.unit, term, text) for term in given]
    terms = coercion.agree(terms, "like")
    type = coercion.inherit(scope, Term(text, ""), terms).type
    return scope.unit.apply("like", BIT, like.matcher(type), terms)


def _is_null(node: nodes.IsNull, scope: Scope) -> Term:
    operand = scalars.bind(node.operand, scope)
    return combine(BIT, f"({operand.sql} IS NULL)", [operand], lambda run: lambda frame, row: run(frame, row) is None)


def _exists(node: nodes.Exists, scope: Scope) -> Term:
    query, body = node.query, node.query.body
    if isinstance(body, nodes.Select) and body.items == (nodes.Star(),) and not query.order and not query.serialize:
        # Here * names no columns, so it may stand beside a GROUP BY.
        query = replace(query, body=replace(body, items=(nodes.SelectItem(nodes.Literal("number", "1")),)))
    sql = f"(EXISTS ({selects.bind(query, scope).sql}))"
    return Term(BIT, sql, closure(scope.unit, sql))


def _column_updated(node: nodes.ColumnUpdated, scope: Scope) -> Term:
    return scope.unit.apply(node, BIT, lambda: active.frame.column_updated(node.column), ())


def _not(node: nodes.Not, scope: Scope) -> Term:
    def build(inner: Run) -> Run:
        return lambda frame, row: None if (value := inner(frame, row)) is None else not value

    operand = bind(node.operand, scope)
    if isinstance(node.operand, nodes.IsNull):
        # In this form SQLite can use an index, or turn an outer join into an inner one.
        return combine(BIT, operand.sql.removesuffix("NULL)") + "NOT NULL)", [operand], build)
    return combine(BIT, f"(NOT {operand.sql})", [operand], build)


def _logical(node: nodes.Logical, scope: Scope) -> Term:
    return logical(node.operator, [bind(operand, scope) for operand in node.operands])


def logical(operator: str, operands: Sequence[Term]) -> Term:
    decisive = operator == "OR"

    def build(*runs: Run) -> Run:
        def run(frame: Frame, row: Row) -> bool | None:
            result: bool | None = not decisive
            for operand in runs:
                value = operand(frame, row)
                if value is None:
                    result = None
                elif value == decisive:
                    return decisive
            return result

        return run

    # SQLite nests a chain of operators to the left, and limits the depth.
    parts = [operand.sql for operand in operands]
    while True:
        parts = [f"({f' {operator} '.join(parts[start : start + 32])})" for start in range(0, len(parts), 32)]
        if len(parts) == 1:
            break
    result = combine(BIT, parts[0], operands, build)
    result.equalities = () if decisive else tuple(pair for operand in operands for pair in operand.equalities)
    return result


def _unsupported(node: nodes.Unsupported, scope: Scope) -> Term:
    raise NotSupported(node.construct)


_BINDERS: dict[type, Callable[[Any, Scope], Term]] = {
    nodes.Comparison: _comparison,
    nodes.Quantified: _quantified,
    nodes.InList: _in_list,
    nodes.Like: _like,
    nodes.IsNull: _is_null,
    nodes.Exists: _exists,
    nodes.ColumnUpdated: _column_updated,
    nodes.Not: _not,
    nodes.Logical: _logical,
    nodes.Unsupported: _unsupported,
}
