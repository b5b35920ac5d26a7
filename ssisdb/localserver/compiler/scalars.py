"""Binding of expressions: each gets its SQL Server type, its SQL and its closure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ssisdb.localserver.compiler import coercion, conditions, for_json, functions, selects, sequences, xml_methods
from ssisdb.localserver.compiler.scopes import Relation, Scope
from ssisdb.localserver.compiler.sqlite import closure
from ssisdb.localserver.compiler.terms import Label, Late, Run, Storage, Term, combine
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import collation, conversions, literals, operators
from ssisdb.localserver.values.functions import parsing
from ssisdb.localserver.values.types import (
    EXACT_NUMBERS,
    INT,
    INTEGERS,
    NVARCHAR_MAX,
    TEMPORALS,
    TEXTS,
    Kind,
    Value,
)

# A longer chain of operators is evaluated in loops, since neither SQLite nor Python nests without limit.
CHAIN_LENGTH = 16


def bind(node: nodes.Expression, scope: Scope) -> Term:
    return scope.context.unit.step(_BINDERS[node.__class__](node, scope))


def _literal(node: nodes.Literal, scope: Scope) -> Term:
    return coercion.inherit(scope, scope.unit.constant(*literals.literal(node.kind, node.text)), ())


def _variable(node: nodes.Variable, scope: Scope) -> Term:
    argument = scope.context.arguments.get(collation.fold(node.name))
    if isinstance(argument, Term):
        return argument
    slot = scope.binder.variable(node.name)
    index = slot.index

    def run(frame: Frame, row: Row) -> Value:
        return frame.values[index]

    return coercion.inherit(scope, Term(slot.type, scope.unit.parameter(("variable", index), Late(run)), run), ())


def _column(node: nodes.ColumnName, scope: Scope) -> Term:
    return scope.field(node).term


def _unary(node: nodes.Unary, scope: Scope) -> Term:
    operand = bind(node.operand, scope)
    if node.operator == "+":
        return operand
    if node.operator == "-" and node.operand == nodes.Literal("number", "2147483648"):
        return scope.unit.constant(replace(INT, literal_digits=10), -(2**31))
    operation = operators.unary(node.operator, operand.type)
    result = coercion.folded(scope.unit, node.operator, operation.type, operation.run, [operand])
    result.nullable &= node.operator != "~" or operand.nullable
    return result


def _arithmetic(node: nodes.Arithmetic, scope: Scope) -> Term:
    left = bind(node.first, scope)
    rest = [(operator, bind(operand, scope)) for operator, operand in node.rest]
    if len(rest) > CHAIN_LENGTH:
        for start in range(0, len(rest), 200):
            left = _chain(left, rest[start : start + 200], scope)
        return left
    for operator, right in rest:
        terms = coercion.agree([left, right], "add")
        operation = operators.binary(operator, terms[0].type, terms[1].type)
        left = coercion.inherit(
            scope, coercion.folded(scope.unit, operator, operation.type, operation.run, terms), terms
        )
        # Exact arithmetic could overflow to NULL under other SET options.
        overflows = operator in "+-*/%" and left.type.kind in EXACT_NUMBERS | TEMPORALS
        left.nullable = overflows or any(term.nullable for term in terms)
    return left


def _chain(first: Term, rest: Sequence[tuple[str, Term]], scope: Scope) -> Term:
    terms = coercion.agree([first, *[term for _, term in rest]], "add")
    type, steps = terms[0].type, []
    for (operator, _), term in zip(rest, terms[1:], strict=True):
        operation = operators.binary(operator, type, term.type)
        type = operation.type
        steps.append(operation.run)

    def run(total: Value, *values: Value) -> Value:
        for step, value in zip(steps, values, strict=True):
            total = step(total, value)
        return total

    key = tuple(operator for operator, _ in rest)
    return coercion.inherit(scope, coercion.folded(scope.unit, key, type, run, terms), terms)


def _case(node: nodes.Case, scope: Scope) -> Term:
    tests = [conditions.bind(test, scope) for test, _ in node.branches]
    values = [bind(value, scope) for _, value in node.branches]
    values.append(bind(node.otherwise or nodes.Literal("null"), scope))
    if all(value.type.kind is Kind.NULL for value in values):
        message = (
            "At least one of the result expressions in a CASE specification must be an expression other than the "
            "NULL constant."
        )
        raise CompileError(8133, message)
    return choose(tests, coercion.unify(scope.unit, values, "CASE"), scope)


def choose(tests: Sequence[Term], values: Sequence[Term], scope: Scope) -> Term:
    """The value that goes with the first true test, or else the last. The values have one type."""

    def build(*runs: Run) -> Run:
        branches = list(zip(runs[: len(tests)], runs[len(tests) :], strict=False))

        def run(frame: Frame, row: Row) -> Any:
            for test, value in branches:
                if test(frame, row):
                    return value(frame, row)
            return runs[-1](frame, row)

        return run

    whens = " ".join(f"WHEN {test.sql} THEN {value.sql}" for test, value in zip(tests, values, strict=False))
    result = combine(values[0].type, f"(CASE {whens} ELSE {values[-1].sql} END)", [*tests, *values], build)
    result.nullable = any(value.nullable for value in values)
    return coercion.inherit(scope, result, values)


def _cast(node: nodes.Cast, scope: Scope) -> Term:
    operand = bind(node.operand, scope)
    target = scope.binder.type(node.type)
    if target.kind in TEXTS:
        target = replace(
            target, collation=operand.type.collation if operand.type.kind in TEXTS else scope.binder.collation
        )
    source = operand.type

    @cache
    def converter(style: Any) -> Callable[[Any], Any] | None:
        return conversions.converter(source, target, explicit=True, style=style, tolerant=node.tolerant)

    def styled(value: Value, style: Value) -> Value:
        if style is None:
            return None
        chosen = converter(style)
        return chosen(value) if chosen else value

    style = bind(node.style, scope) if node.style else None
    if style and style.type.kind not in INTEGERS and style.type.kind is not Kind.NULL:
        raise coercion.invalid_argument(style, 3, "convert")
    if style and style.constant is None:
        converter(None)
        result = scope.unit.apply(("convert", node.tolerant), target, styled, [operand, style])
    else:
        number = style.constant if style else None
        result = coercion.through(scope.unit, operand, target, converter(number), ("cast", number, node.tolerant))
    result.nullable = True
    return coercion.inherit(scope, result, [operand])


def _parse(node: nodes.Parse, scope: Scope) -> Term:
    terms = [bind(node.operand, scope)]
    target = scope.binder.type(node.type)
    parser = parsing.parser(terms[0].type, target, node.tolerant)
    if node.culture:
        terms.append(coercion.convert(scope.unit, bind(node.culture, scope), NVARCHAR_MAX))
    return scope.unit.apply(("parse", node.tolerant), target, parser, terms)


def _collate(node: nodes.Collate, scope: Scope) -> Term:
    operand = bind(node.operand, scope)
    if operand.type.kind is Kind.NULL:
        return operand
    type = collation.collated(operand.type, node.collation, scope.binder.collation)
    storage = operand.storage if type == operand.type else min(operand.storage, Storage.COLUMN)
    return replace(operand, type=type, label=Label.EXPLICIT, storage=storage)


def one_column(query: nodes.Query, scope: Scope) -> Relation:
    relation = selects.bind(query, scope)
    if len(relation.fields) > 1:
        message = (
            "Only one expression can be specified in the select list when the subquery is not introduced with EXISTS."
        )
        raise CompileError(116, message)
    return relation


def _subquery(node: nodes.Subquery, scope: Scope) -> Term:
    relation = one_column(node.query, scope)
    inner = relation.fields[0].term
    type = inner.type.as_column
    if relation.direct and len(relation.direct) == 1:
        return replace(inner, type=type, nullable=True, is_constant=False, constant=None)
    sql = f"({relation.sql})"
    if not relation.single:
        failure = scope.unit.call(_too_many_values, volatile=True)
        sql = f"(SELECT CASE WHEN count(*) > 1 THEN {failure} ELSE max(c0) END FROM (SELECT c0 FROM {sql} LIMIT 2))"
    return Term(type, sql, closure(scope.unit, sql), label=min(inner.label, Label.IMPLICIT))


def _too_many_values() -> None:
    message = (
        "Subquery returned more than 1 value. This is not permitted when the subquery follows =, !=, <, <= , >, >= "
        "or when the subquery is used as an expression."
    )
    raise SqlError(512, message)


def _misplaced_default(node: nodes.Default, scope: Scope) -> Term:
    raise CompileError(156, "Incorrect syntax near the keyword 'DEFAULT'.", severity=15)


def _misplaced_identity(node: nodes.IdentityColumn, scope: Scope) -> Term:
    message = "The IDENTITY function can only be used when the SELECT statement has an INTO clause."
    raise CompileError(177, message, severity=15)


def unsupported(node: nodes.Unsupported, scope: Scope) -> Term:
    raise NotSupported(node.construct)


# The modules of the compiler call one another in a circle, as the grammar does, so theirs are looked up late.
_BINDERS: dict[type, Callable[[Any, Scope], Term]] = {
    nodes.Literal: _literal,
    nodes.Variable: _variable,
    nodes.ColumnName: _column,
    nodes.Unary: _unary,
    nodes.Arithmetic: _arithmetic,
    nodes.Case: _case,
    nodes.Cast: _cast,
    nodes.Parse: _parse,
    nodes.Collate: _collate,
    nodes.Call: lambda node, scope: functions.bind(node, scope),
    nodes.UserCall: lambda node, scope: functions.bind_user_call(node, scope),
    nodes.MethodCall: lambda node, scope: xml_methods.bind(node, scope),
    nodes.NextValue: lambda node, scope: sequences.bind(node, scope),
    nodes.JsonConstructor: lambda node, scope: for_json.bind_constructor(node, scope),
    nodes.Subquery: _subquery,
    nodes.Default: _misplaced_default,
    nodes.IdentityColumn: _misplaced_identity,
    nodes.Unsupported: unsupported,
}
