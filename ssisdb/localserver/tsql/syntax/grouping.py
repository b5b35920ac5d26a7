"""Parsing of GROUP BY, with ROLLUP, CUBE and GROUPING SETS expanded."""

from collections.abc import Sequence
from itertools import combinations, product
from math import prod

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import expressions, names, nodes
from ssisdb.localserver.tsql.tokens import Cursor

MAX_GROUPING_SETS = 4096
MAX_CUBE_ELEMENTS = 12

GroupingSets = list[tuple[nodes.Expression, ...]]


def group_by(cursor: Cursor) -> GroupingSets:
    every = cursor.accept("ALL")
    elements = cursor.separated(lambda: _grouping_element(cursor))
    if every:
        return [(nodes.Unsupported("GROUP BY ALL"),)]
    if cursor.accept("WITH", "ROLLUP"):
        return _rollup([sets[0] for sets in elements])
    if cursor.accept("WITH", "CUBE"):
        return _cube([sets[0] for sets in elements])
    return _crossed(elements)


def _grouping_element(cursor: Cursor) -> GroupingSets:
    if cursor.at("ROLLUP", "(") or cursor.at("CUBE", "("):
        expand = _rollup if cursor.advance().key == "ROLLUP" else _cube
        return expand(list(cursor.parenthesized(lambda: _grouping_columns(cursor))))
    if cursor.accept("GROUPING", "SETS"):
        with cursor.nested():
            return [each for sets in cursor.parenthesized(lambda: _grouping_set(cursor)) for each in sets]
    if cursor.accept("(", ")"):
        return [()]
    return [(expressions.expression(cursor),)]


def _grouping_set(cursor: Cursor) -> GroupingSets:
    if not _at_list(cursor) or cursor.at("(", ")"):
        return _grouping_element(cursor)
    return _crossed(cursor.parenthesized(lambda: _grouping_element(cursor)))


def _crossed(elements: Sequence[GroupingSets]) -> GroupingSets:
    if prod(map(len, elements)) > MAX_GROUPING_SETS:
        raise _too_many_sets()
    return [sum(sets, ()) for sets in product(*elements)]


def _grouping_columns(cursor: Cursor) -> tuple[nodes.Expression, ...]:
    if _at_list(cursor):
        return cursor.parenthesized(lambda: expressions.expression(cursor))
    return (expressions.expression(cursor),)


def _at_list(cursor: Cursor) -> bool:
    return cursor.at("(") and cursor.tokens[names.closing(cursor, cursor.position) + 1].key in (",", ")")


def _rollup(elements: GroupingSets) -> GroupingSets:
    if len(elements) > 32:
        raise CompileError(10706, "Too many expressions are specified in the GROUP BY clause. The maximum is 32.")
    return [sum(elements[:count], ()) for count in range(len(elements), -1, -1)]


def _cube(elements: GroupingSets) -> GroupingSets:
    if len(elements) > MAX_CUBE_ELEMENTS:
        raise _too_many_sets()
    return [sum(chosen, ()) for count in range(len(elements), -1, -1) for chosen in combinations(elements, count)]


def _too_many_sets() -> CompileError:
    return CompileError(10703, f"Too many grouping sets. The maximum number is {MAX_GROUPING_SETS}.")
