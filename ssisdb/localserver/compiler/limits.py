"""ORDER BY, TOP and OFFSET: the last steps in putting a SELECT together."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ssisdb.localserver.compiler import coercion, scalars
from ssisdb.localserver.compiler.scopes import Clause, Scope, column_names, select_list
from ssisdb.localserver.compiler.sqlite import lateral_rows
from ssisdb.localserver.compiler.terms import Term, free_columns
from ssisdb.localserver.errors import CompileError, Ends, SqlError
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import BIGINT, DECIMALS, FLOAT, INTEGERS, TEXTS

if TYPE_CHECKING:
    from ssisdb.localserver.compiler.selects import Selection

_NOT_AN_INTEGER = "The number of rows provided for a TOP or FETCH clauses row count parameter must be an integer."


def limited(
    chosen: "Selection", columns: list[str], top: nodes.Top | None, query: nodes.Query, outer: Scope
) -> tuple[str, bool]:
    """The whole SELECT, and whether its limit lets at most one row through."""
    if top and query.offset:
        raise CompileError(
            10741, "A TOP can not be used in the same query or sub-query as a OFFSET.", severity=15, state=2
        )
    if top and top.ties and not chosen.order:
        message = "The TOP N WITH TIES clause is not allowed without a corresponding ORDER BY clause."
        raise CompileError(1062, message, severity=15)
    count = top_count(top, outer) if top else None
    if top and count and top.percent and count.constant == 100:
        top = count = None
    if top and count and (top.percent or top.ties):
        return _ranked(chosen, columns, top, count, outer), False
    limit = f" LIMIT {count.sql}" if count else ""
    if outer.unit.is_random([each.term for each in chosen.fields]):
        # Without an OFFSET, SQLite would copy the expression to each place that reads its column.
        limit = f"{limit or ' LIMIT -1'} OFFSET 0"
    if query.offset:
        skip = coercion.folded(outer.unit, "offset", BIGINT, _checked_offset, [_whole(query.offset, outer, 10743)])
        if query.fetch:
            count = coercion.folded(outer.unit, "fetch", BIGINT, _checked_fetch, [_whole(query.fetch, outer, 1060)])
        limit = f" LIMIT {count.sql if count else -1} OFFSET {skip.sql}"
    if chosen.distinct and not outer.unit.is_filtered and _groups_instead(chosen, count, outer):
        chosen, columns = _grouped(chosen, outer)
    keys = []
    listed = [each.term.sql for each in chosen.fields]
    for term, descending in chosen.order:
        key = coercion.sort_key(term, outer.unit)
        if term.sql in listed and key.startswith(term.sql):
            key = str(listed.index(term.sql) + 1) + key.removeprefix(term.sql)
        elif term.sql.strip("(-)").isdigit():
            continue  # SQLite would take the constant for a position
        keys.append(key + (" DESC" if descending else ""))
    order = f" ORDER BY {', '.join(keys)}" if keys else ""
    sql = f"SELECT {'DISTINCT ' if chosen.distinct else ''}{select_list(columns)} {chosen.rest}{order}{limit}"
    if free_columns(limit):
        # SQLite lets no LIMIT read an outer column.
        sql = f"SELECT {column_names(len(columns))} FROM {lateral_rows(outer.unit, len(columns), sql)}"
    return sql, count is not None and count.constant in (0, 1)


def _groups_instead(chosen: "Selection", count: Term | None, outer: Scope) -> bool:
    """DISTINCT compares strings by their collation, but it can stop at the first rows, which GROUP BY cannot."""
    terms = [each.term for each in chosen.fields]
    has_text = any(term.type.kind in TEXTS and term.run is None for term in terms)
    return has_text and not (count and not chosen.order) and not outer.unit.is_random(terms) and not chosen.single


def _grouped(chosen: "Selection", outer: Scope) -> tuple["Selection", list[str]]:
    listed = [each.term.sql for each in chosen.fields]
    keys = coercion.column_keys([each.term.type for each in chosen.fields], outer.unit)
    # The OFFSET keeps SQLite from working out each column a second time for its key.
    rest = f"FROM (SELECT {select_list(listed)} {chosen.rest} LIMIT -1 OFFSET 0) GROUP BY {keys}"
    fields = [replace(each, term=Term(each.term.type, f"c{at}")) for at, each in enumerate(chosen.fields)]
    order = [(fields[listed.index(term.sql)].term, descending) for term, descending in chosen.order]
    return replace(chosen, fields=fields, rest=rest, order=order, distinct=False), [each.term.sql for each in fields]


def _ranked(chosen: "Selection", columns: Sequence[str], top: nodes.Top, count: Term, outer: Scope) -> str:
    """TOP with PERCENT or WITH TIES."""
    keys = [coercion.sort_key(term, outer.unit) for term, _ in chosen.order]
    directions = [
        f"c{len(columns) + number}{' DESC' if descending else ''}"
        for number, (_, descending) in enumerate(chosen.order)
    ]
    order = f"ORDER BY {', '.join(directions)}" if keys else ""
    rows = f"SELECT {'DISTINCT ' if chosen.distinct else ''}{select_list([*columns, *keys])} {chosen.rest}"
    place = f"{'rank' if top.ties else 'row_number'}() OVER ({order}) AS place, count(*) OVER () AS total"
    last = outer.unit.call(share, "total", count.sql) if top.percent else count.sql
    ranked = f"SELECT *, {place} FROM ({rows})"
    return f"SELECT {column_names(len(columns))} FROM ({ranked}) WHERE place <= {last} ORDER BY place"


def share(total: int, percent: float) -> int:
    return math.ceil(round(total * percent / 100, 9))


def top_count(top: nodes.Top, outer: Scope) -> Term:
    """The checked number of rows, or percentage."""
    unit = outer.unit
    if top.percent:
        percent = coercion.convert(unit, scalars.bind(top.count, outer.child((), Clause.WHERE)), FLOAT)
        return coercion.folded(unit, "percent", FLOAT, _checked_percent, [percent])
    count = _whole(top.count, outer, 1060)
    if isinstance(count.constant, int) and count.constant < 0:
        raise CompileError(127, "A TOP N or FETCH rowcount value may not be negative.", severity=15)
    return coercion.folded(unit, "top", BIGINT, _checked_top, [count])


def _whole(node: nodes.Expression, outer: Scope, number: int) -> Term:
    term = scalars.bind(node, outer.child((), Clause.WHERE))
    if term.type.kind not in INTEGERS and not (term.type.kind in DECIMALS and term.type.scale == 0):
        message = (
            _NOT_AN_INTEGER if number == 1060 else "The number of rows provided for a OFFSET clause must be an integer."
        )
        raise CompileError(number, message, severity=15)
    return coercion.convert(outer.unit, term, BIGINT)


def _invalid(number: int, message: str) -> SqlError:
    return SqlError(number, message, severity=15, ends=Ends.BATCH)


def _checked_top(count: int | None) -> int:
    if count is None:
        raise _invalid(1014, "A TOP or FETCH clause contains an invalid value.")
    if count < 0:
        raise _invalid(127, "A TOP N or FETCH rowcount value may not be negative.")
    return count


def _checked_percent(percent: float | None) -> float:
    if percent is None:
        raise _invalid(1014, "A TOP or FETCH clause contains an invalid value.")
    if not 0 <= percent <= 100:
        raise _invalid(1031, "Percent values must be between 0 and 100.")
    return percent


def _checked_offset(count: int | None) -> int:
    if count is None:
        raise _invalid(10743, "The number of rows provided for a OFFSET clause must be an integer.")
    if count < 0:
        raise _invalid(10742, "The offset specified in a OFFSET clause may not be negative.")
    return count


def _checked_fetch(count: int | None) -> int:
    if count is not None and count < 1:
        raise _invalid(10744, "The number of rows provided for a FETCH clause must be greater then zero.")
    return _checked_top(count)
