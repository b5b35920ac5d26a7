"""Binding of OVER clauses, and of the ranking and analytic functions."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ssisdb.localserver.compiler import coercion, scalars
from ssisdb.localserver.compiler.scopes import Clause, Scope
from ssisdb.localserver.compiler.terms import Term, free_columns
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.functions.call import check_count
from ssisdb.localserver.values.types import BIGINT, FLOAT, INTEGERS, NUMBERS, Kind, Value

# The least and the greatest number of arguments.
FUNCTIONS = {
    "ROW_NUMBER": (0, 0),
    "RANK": (0, 0),
    "DENSE_RANK": (0, 0),
    "PERCENT_RANK": (0, 0),
    "CUME_DIST": (0, 0),
    "NTILE": (1, 1),
    "LAG": (1, 3),
    "LEAD": (1, 3),
    "FIRST_VALUE": (1, 1),
    "LAST_VALUE": (1, 1),
    "PERCENTILE_CONT": (1, 1),
    "PERCENTILE_DISC": (1, 1),
}


def nested_window() -> CompileError:
    message = "Windowed functions cannot be used in the context of another windowed function or aggregate."
    return CompileError(4109, message, severity=15)


def order_by(order: Sequence[nodes.Ordering], scope: Scope) -> str:
    keys = []
    for ordering in order:
        term = scalars.bind(ordering.expression, scope)
        if isinstance(ordering.expression, nodes.Literal):
            number, what = (5308, "integer indices") if term.type.kind is Kind.INT else (5309, "constants")
            message = (
                f"Windowed functions, aggregates and NEXT VALUE FOR functions do not support {what} as ORDER BY "
                "clause expressions."
            )
            raise CompileError(number, message)
        keys.append(coercion.sort_key(term, scope.unit) + (" DESC" if ordering.descending else ""))
    return "ORDER BY " + ", ".join(keys) if keys else ""


def resolved(window: nodes.Window, scope: Scope, depth: int = 0) -> nodes.Window:
    """The window with all that it takes from the WINDOW clause."""
    if window.base is None:
        return window
    found = [each for name, each in scope.windows if fold(name) == fold(window.base)]
    if not found:
        raise CompileError(5362, f"Window '{window.base}' is undefined.", severity=15, state=3)
    if len(found) > 1:
        raise CompileError(16211, "Cannot repeat window name in the WINDOW clause.", severity=15)
    if depth > len(scope.windows):
        raise CompileError(5365, "Cyclic window references are not permitted.", severity=15)
    base = resolved(found[0], scope, depth + 1)
    if (window.partition and base.partition) or (window.order and base.order) or (window.unit and base.unit):
        message = "Window element in OVER clause can not also be specified in WINDOW clause."
        raise CompileError(5367 if depth else 4123, message, severity=15, state=2)
    framed = window if window.unit else base
    return replace(framed, partition=window.partition or base.partition, order=window.order or base.order, base=None)


def over(node: nodes.Call, scope: Scope) -> str:
    if node.window is None:
        raise CompileError(10753, f"The function '{node.name}' must have an OVER clause.", severity=15, state=3)
    window = resolved(node.window, scope)
    if window.unit and not window.order:
        raise CompileError(10756, "Window frame with ROWS or RANGE must have an ORDER BY clause.", severity=15)
    if scope.clause not in (Clause.SELECT, Clause.ORDER):
        raise CompileError(4108, "Windowed functions can only appear in the SELECT or ORDER BY clauses.", severity=15)
    if sum(isinstance(inner, nodes.Window) for inner in node.walk(queries=False)) > 1:
        raise nested_window()
    scope.has_window = True
    keys = [coercion.sort_key(scalars.bind(key, scope), scope.unit) for key in window.partition]
    parts = ["PARTITION BY " + ", ".join(keys) if keys else "", order_by(window.order, scope)]
    if window.unit and window.start and window.end:
        _check_frame(window.unit, window.start, window.end)
        parts.append(f"{window.unit} BETWEEN {window.start} AND {window.end}")
    return f"OVER ({' '.join(parts)})"


def _check_frame(unit: str, start: str, end: str) -> None:
    if unit == "RANGE" and (start[0].isdigit() or end[0].isdigit()):
        message = "RANGE is only supported with UNBOUNDED and CURRENT ROW window frame delimiters."
        raise CompileError(4194, message)
    if start == "UNBOUNDED FOLLOWING" or end == "UNBOUNDED PRECEDING":
        raise CompileError(
            102, f"Incorrect syntax near '{'FOLLOWING' if 'FOLL' in start else 'PRECEDING'}'.", severity=15
        )
    sides = ["PRECEDING", "ROW", "FOLLOWING"]
    if sides.index(start.split()[1]) > sides.index(end.split()[1]):
        message = f"'BETWEEN {start} AND {end}' is not a valid window frame and cannot be used with the OVER clause."
        raise CompileError(4193, message)


def bind(node: nodes.Call, scope: Scope) -> Term:
    name = node.name
    window = over(node, scope)
    least, most = FUNCTIONS[name]
    if not least <= len(node.arguments) <= most or node.star:
        if least == most:
            raise CompileError(4114, f"The function '{name}' takes exactly {least} argument(s).", severity=15)
        check_count(name, len(node.arguments), least, most)
    terms = [scalars.bind(argument, scope) for argument in node.arguments]
    assert node.window
    node = replace(node, window=resolved(node.window, scope))
    assert node.window
    if node.window.unit and not name.endswith("_VALUE"):
        raise CompileError(10752, f"The function '{name}' may not have a window frame.", severity=15, state=3)
    if name.startswith("PERCENTILE"):
        return _percentile(node, terms[0], window, scope)
    if not node.window.order:
        raise CompileError(4112, f"The function '{name}' must have an OVER clause with ORDER BY.", severity=15)
    if not terms:
        return Term(FLOAT if name in ("PERCENT_RANK", "CUME_DIST") else BIGINT, f"({name}() {window})")
    value = terms[0]
    if name == "NTILE":
        if value.type.kind not in INTEGERS:
            raise _bad_tile_count()
        return Term(BIGINT, f"(NTILE({scope.unit.call(_tile_count, value.sql)}) {window})")
    arguments = [value.sql]
    if len(terms) > 1:
        arguments.append(scope.unit.call(_offset, coercion.convert(scope.unit, terms[1], BIGINT).sql))
    if len(terms) > 2:
        arguments.append(coercion.convert(scope.unit, terms[2], value.type).sql)
    return Term(replace(value.type, literal_digits=0), f"({name}({', '.join(arguments)}) {window})", label=value.label)


def _bad_tile_count() -> SqlError:
    return SqlError(
        4116, "The function 'ntile' takes only a positive int or bigint expression as its input.", severity=15
    )


def _tile_count(count: int | None) -> int:
    if count is None or count < 1:
        raise _bad_tile_count()
    return count


def _offset(offset: int | None) -> int | None:
    if offset is not None and offset < 0:
        raise SqlError(8730, "Offset parameter for Lag and Lead functions cannot be a negative value.")
    return offset


def _percentile(node: nodes.Call, fraction: Term, window: str, scope: Scope) -> Term:
    name, unit = node.name, scope.unit
    if not node.within:
        raise CompileError(10754, f"The function '{name}' must have a WITHIN GROUP clause.", severity=15)
    if node.window and node.window.order:
        raise CompileError(10758, f"The function '{name}' may not have ORDER BY in OVER clause.", severity=15)
    if len(node.within) > 1:
        message = f"The ORDER BY in WITHIN GROUP clause of '{name}' function must have exactly one expression."
        raise CompileError(10751, message, severity=15)
    if free_columns(fraction.sql):
        raise CompileError(8726, f"Input parameter of {name} function must be a constant.")
    value = scalars.bind(node.within[0].expression, scope)
    continuous = name == "PERCENTILE_CONT"
    if continuous:
        if value.type.kind not in NUMBERS:
            message = f"The data types numeric and {value.type.name} are incompatible in the percentile_cont operator."
            raise CompileError(402, message)
        value = coercion.convert(unit, value, FLOAT)
    # The partition's values arrive in order, as JSON text that SQLite builds once for the partition.
    whole = f"{window[:-1]} {order_by(node.within, scope)} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    values = f"(group_concat({unit.call(_encoded, value.sql)}) {whole})"
    pick = _interpolated if continuous else _discrete
    sql = unit.call(pick, values, coercion.convert(unit, fraction, FLOAT).sql)
    return Term(replace(value.type, literal_digits=0), sql, label=value.label)


def _encoded(value: Value) -> str | None:
    return None if value is None else json.dumps([value.hex()] if isinstance(value, bytes) else value)


@lru_cache(maxsize=4)
def _decoded(values: str | None, fraction: float | None) -> list[Any]:
    if fraction is None or not 0 <= fraction <= 1:
        raise SqlError(8727, "Input parameter of percentile function is outside of range [0, 1].")
    return [bytes.fromhex(each[0]) if isinstance(each, list) else each for each in json.loads(f"[{values or ''}]")]


def _discrete(text: str | None, fraction: float) -> Any:
    values = _decoded(text, fraction)
    return values[max(math.ceil(round(fraction * len(values), 9)) - 1, 0)] if values else None


def _interpolated(text: str | None, fraction: float) -> Any:
    values = _decoded(text, fraction)
    if not values:
        return None
    place = 1 + fraction * (len(values) - 1)
    below, above = math.floor(place), math.ceil(place)
    if below == above:
        return values[below - 1]
    return (above - place) * values[below - 1] + (place - below) * values[above - 1]
