"""Conversions between terms, and the rules that pick a collation where strings meet."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ssisdb.localserver.compiler.scopes import Scope
from ssisdb.localserver.compiler.terms import Label, Term, Unit
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.values import conversions, operators
from ssisdb.localserver.values.collation import key_function
from ssisdb.localserver.values.operation import Converter, Operation
from ssisdb.localserver.values.types import SPATIALS, TEMPORALS, TEXTS, Kind, SqlType

# What these convert to and from depends on the session's language and date format.
_UNFOLDED = TEMPORALS | {Kind.SQL_VARIANT}


def folded(unit: Unit, key: Hashable, type: SqlType, function: Callable[..., Any], terms: Sequence[Term]) -> Term:
    """Apply a pure function: now, if the operands are constants. An error must wait until the code is reached."""
    if type.kind not in _UNFOLDED and all(term.is_constant and term.type.kind not in _UNFOLDED for term in terms):
        with suppress(SqlError):
            return unit.constant(type, function(*[term.constant for term in terms]))
    return unit.apply(key, type, function, terms)


def through(unit: Unit, term: Term, type: SqlType, converter: Converter | None, key: Hashable) -> Term:
    if converter is None:
        return replace(term, type=type)
    result = folded(unit, key, type, converter, [term])
    result.nullable, result.label = term.nullable, term.label
    return result


def convert(unit: Unit, term: Term, type: SqlType) -> Term:
    """An implicit conversion."""
    if term.type == type:
        return term
    return through(unit, term, type, conversions.converter(term.type, type), "implicit")


def agree(terms: Sequence[Term], operation: str) -> list[Term]:
    """The terms, with the strings among them all in the collation that takes precedence."""
    texts = [term for term in terms if term.type.kind in TEXTS]
    if len({term.type.collation for term in texts}) < 2:
        return list(terms)
    winner = max(texts, key=lambda term: term.label)
    collation = winner.type.collation
    for term in texts:
        if winner.label and term.label == winner.label and term.type.collation.lower() != collation.lower():
            message = (
                f'Cannot resolve the collation conflict between "{term.type.collation}" and "{collation}" in the '
                f"{operation} operation."
            )
            raise CompileError(468, message, state=9)
    return [
        replace(term, type=replace(term.type, collation=collation)) if term.type.kind in TEXTS else term
        for term in terms
    ]


def inherit(scope: Scope, result: Term, terms: Sequence[Term]) -> Term:
    """Give a new string term the collation of its operands or, if none is a string, the database's."""
    if result.type.kind in TEXTS:
        texts = [term for term in terms if term.type.kind in TEXTS]
        winner = max(texts, key=lambda term: term.label, default=None)
        collation = winner.type.collation if winner else scope.binder.collation
        result.label = winner.label if winner else Label.COERCIBLE
        if result.type.collation != collation:
            result.type = replace(result.type, collation=collation)
    return result


def operate(scope: Scope, key: Hashable, operation: Operation, terms: Sequence[Term]) -> Term:
    result = scope.unit.apply(key, operation.type, operation.run, terms, volatile=not operation.deterministic)
    return inherit(scope, result, terms)


def unify(unit: Unit, terms: Sequence[Term], operation: str) -> list[Term]:
    """The terms in their common type, as the branches of a CASE or the operands of a UNION."""
    terms = agree(terms, operation)
    type = operators.common_type([term.type for term in terms])
    texts = [term.type for term in terms if term.type.kind in TEXTS]
    if type.literal_digits:
        type = replace(type, literal_digits=0)
    if texts and type.kind in TEXTS:
        type = replace(type, collation=texts[0].collation)
    return [convert(unit, term, type) if not term.type.literal_digits else _plain(unit, term, type) for term in terms]


def _plain(unit: Unit, term: Term, type: SqlType) -> Term:
    return replace(convert(unit, term, type), type=type)


def sort_key(term: Term, unit: Unit) -> str:
    """The SQL to sort, group or partition by.

    A collation calls Python for each comparison and a key only once a row, so the key wins unless an index may serve.
    """
    if term.type.kind is Kind.XML:
        message = "The XML data type cannot be compared or sorted, except when using the IS NULL operator."
        raise CompileError(305, message)
    if term.type.kind in SPATIALS:
        raise CompileError(249, f'The type "{term.type.name}" is not comparable. It cannot be sorted or grouped.')
    if not term.type.is_comparable:
        message = (
            "The text, ntext, and image data types cannot be compared or sorted, except when using IS NULL or LIKE "
            "operator."
        )
        raise CompileError(306, message, state=2)
    if term.type.kind not in TEXTS or term.is_indexed or term.volatile:
        return term.compared
    return text_key(term.sql, term.type, unit)


def text_key(sql: str, type: SqlType, unit: Unit) -> str:
    return unit.call(_text_key(type), sql)


def column_keys(types: Sequence[SqlType], unit: Unit) -> str:
    """What to group by, to keep one of each set of equal rows with the columns c0, c1 and so on."""
    terms = (Term(type, f"c{position}") for position, type in enumerate(types))
    return ", ".join(
        text_key(term.sql, term.type, unit) if term.type.kind in TEXTS else term.compared for term in terms
    )


@lru_cache(maxsize=1024)
def _text_key(type: SqlType) -> Converter:
    key = key_function(type)
    assert key
    return lambda value: None if value is None else key(value)


def invalid_argument(term: Term, number: int, function: str) -> CompileError:
    message = f"Argument data type {term.type.name} is invalid for argument {number} of {function.lower()} function."
    return CompileError(8116, message)
