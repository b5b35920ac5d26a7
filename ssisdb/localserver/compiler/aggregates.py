"""Binding of aggregate functions, plain or windowed, and of the functions that take only a window.

Each is one or more of SQLite's own aggregates and a function of their results, which works alike with and without OVER.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ssisdb.localserver.compiler import coercion, scalars, windows
from ssisdb.localserver.compiler.scopes import Clause, Grouping, Scope
from ssisdb.localserver.compiler.terms import Term, Unit, free_aliases, free_columns
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import decimals, types
from ssisdb.localserver.values.conversions.to_number import bounds
from ssisdb.localserver.values.functions.call import check_count
from ssisdb.localserver.values.types import BIGINT, FLOAT, INT, Kind, SqlType, Value


@dataclass(frozen=True)
class Call:
    """One use of an aggregate. `place` gives the SQL that reads a SQLite aggregate, by its name and its arguments."""

    name: str
    terms: Sequence[Term]
    distinct: bool
    order: str
    unit: Unit
    place: Callable[[str], str]

    @property
    def term(self) -> Term:
        return self.terms[0]

    def of(self, function: str, sql: str) -> str:
        return self.place(f"{function}({'DISTINCT ' if self.distinct else ''}{sql})")

    def finish(self, type: SqlType, function: Callable[..., Value], *parts: str) -> Term:
        return Term(type, self.unit.call(function, *parts, key=(self.name, type, self.term.type, len(parts))))

    def invalid(self) -> CompileError:
        message = f"Operand data type {self.term.type.name} is invalid for {self.name.lower()} operator."
        return CompileError(8117, message)


def handles(name: str) -> bool:
    return name in _AGGREGATES or name in windows.FUNCTIONS or name in ("GROUPING", "GROUPING_ID")


def bind(node: nodes.Call, scope: Scope) -> Term:
    name = node.name
    if name in windows.FUNCTIONS:
        return windows.bind(node, scope)
    if name not in _AGGREGATES:
        return _grouping(node, scope)
    if node.star and name not in ("COUNT", "COUNT_BIG"):
        raise CompileError(102, "Incorrect syntax near '*'.", severity=15)
    if not node.star:
        check_count(name, len(node.arguments), *((2, 2) if name == "STRING_AGG" else (1, 1)))
    if node.within and name != "STRING_AGG":
        raise CompileError(10757, f"The function '{name}' may not have a WITHIN GROUP clause.", severity=15, state=6)
    terms = [scalars.bind(argument, scope) for argument in node.arguments]
    order = windows.order_by(node.within, scope)
    place = _windowed(node, scope) if node.window else _grouped(node, " ".join([order, *(t.sql for t in terms)]), scope)
    return aggregate(Call(name, terms, node.distinct, order, scope.unit, place), scope)


def aggregate(call: Call, scope: Scope) -> Term:
    if call.name not in _AGGREGATES:
        raise CompileError(195, f"'{call.name}' is not a recognized aggregate function.", severity=15, state=10)
    return coercion.inherit(scope, _AGGREGATES[call.name](call), call.terms[:1])


def _windowed(node: nodes.Call, scope: Scope) -> Callable[[str], str]:
    if node.distinct:
        raise CompileError(10759, "Use of DISTINCT is not allowed with the OVER clause.", severity=15)
    if node.name == "STRING_AGG":
        message = (
            "The function 'STRING_AGG' is not a valid windowing function, and cannot be used with the OVER clause."
        )
        raise CompileError(4113, message, severity=15, state=4)
    over = windows.over(node, scope)
    return lambda sql: f"({sql} {over})"


def _grouped(node: nodes.Call, arguments: str, scope: Scope) -> Callable[[str], str]:
    for inner in list(node.walk(queries=False))[1:]:
        if isinstance(inner, nodes.Window):
            raise windows.nested_window()
        if isinstance(inner, nodes.Query) or (isinstance(inner, nodes.Call) and inner.name in _AGGREGATES):
            message = "Cannot perform an aggregate function on an expression containing an aggregate or a subquery."
            raise CompileError(130, message, severity=15)
    grouping = _owner(arguments, scope)
    return lambda sql: grouping.column("a", sql)


def _owner(arguments: str, scope: Scope) -> Grouping:
    """An aggregate belongs to the query whose columns it reads, which may be an outer one."""
    aliases = free_aliases(arguments)
    readers = [level for level in scope.levels() if any(each.alias in aliases for each in level.ranges)]
    owner = readers[-1] if readers else scope
    if owner is not scope and len(free_columns(arguments)) > 1:
        message = (
            "Multiple columns are specified in an aggregated expression containing an outer reference. If an "
            "expression being aggregated contains an outer reference, then that outer reference must be the only "
            "column referenced in the expression."
        )
        raise CompileError(8124, message)
    if owner.clause not in (Clause.SELECT, Clause.HAVING, Clause.ORDER, Clause.SCALAR):
        raise _misplaced(owner.clause)
    if owner.clause is Clause.SCALAR:
        raise NotSupported("An aggregate outside a query")
    if owner.grouping is None:
        owner.grouping = Grouping(scope.unit.alias())
    return owner.grouping


def _misplaced(clause: Clause) -> CompileError:
    if clause is Clause.SET:
        return CompileError(157, "An aggregate may not appear in the set list of an UPDATE statement.", severity=15)
    if clause is Clause.GROUP:
        message = (
            "Cannot use an aggregate or a subquery in an expression used for the group by list of a GROUP BY clause."
        )
        return CompileError(144, message, severity=15)
    if clause is Clause.FROM:
        return CompileError(
            4101, "Aggregates on the right side of an APPLY cannot reference columns from the left side."
        )
    if clause is Clause.VALUES:
        return CompileError(5310, "Aggregates are not allowed in the VALUES list of an INSERT statement.", severity=15)
    if clause is Clause.OUTPUT:
        return CompileError(158, "An aggregate may not appear in the OUTPUT clause.", severity=15)
    message = (
        f"An aggregate {'cannot appear in an ON' if clause is Clause.ON else 'may not appear in the WHERE'} clause "
        "unless it is in a subquery contained in a HAVING clause or a select list, and the column being aggregated is "
        "an outer reference."
    )
    return CompileError(1015 if clause is Clause.ON else 147, message, severity=15)


def _grouping(node: nodes.Call, scope: Scope) -> Term:
    check_count(node.name, len(node.arguments), 1, 1 if node.name == "GROUPING" else 32)
    terms = [scalars.bind(argument, scope) for argument in node.arguments]
    bits = [_owner(term.sql, scope).column("f", term.sql) for term in terms]
    sql = " + ".join(f"{bit} * {1 << place}" for place, bit in enumerate(reversed(bits)))
    return Term(types.TINYINT if node.name == "GROUPING" else INT, f"({sql})", nullable=False)


def _count(call: Call) -> Term:
    type = INT if call.name == "COUNT" else BIGINT
    if not call.terms:
        return Term(type, call.place("count(*)"))
    call = replace(call, distinct=call.distinct or call.name == "APPROX_COUNT_DISTINCT")
    kind = call.term.type.kind
    if kind is Kind.NULL or kind in types.OLD_LOBS or (call.distinct and kind is Kind.XML):
        raise call.invalid()
    by_key = call.distinct and kind in types.TEXTS
    return Term(
        type,
        call.of("count", coercion.text_key(call.term.sql, call.term.type, call.unit) if by_key else call.term.compared),
    )


def _extreme(call: Call) -> Term:
    type = call.term.type
    if type.kind in (Kind.BIT, Kind.NULL) or not type.is_comparable:
        raise call.invalid()
    return Term(replace(type, literal_digits=0), call.of(call.name.lower(), call.term.compared))


def _sum_or_average(call: Call) -> Term:
    source, sql = call.term.type, call.term.sql
    averages = call.name == "AVG"
    if source.kind in types.FLOATS:
        return call.finish(FLOAT, _finite, call.of("avg" if averages else "sum", sql))
    if source.kind in types.DECIMALS:
        type = SqlType(source.kind, precision=38, scale=max(source.scale, 6) if averages else source.scale)
    elif source.kind in types.INTEGERS or source.kind in types.MONEYS:
        type = types.MONEY if source.kind in types.MONEYS else BIGINT if source.kind is Kind.BIGINT else INT
    else:
        raise call.invalid()
    low, high = bounds(type)
    shift = 10 ** (type.scale - source.scale)
    is_decimal = source.kind in types.DECIMALS

    def finish(total: Any, count: int = 1, upper: int = 0) -> Value:
        if total is None:
            return None
        total = (int(total) + (upper << 32)) * shift
        if not low <= total <= high:
            name = "numeric" if is_decimal else type.name
            raise SqlError(8115, f"Arithmetic overflow error converting expression to data type {name}.", state=2)
        result: int = -(-total // count) if total < 0 else total // count
        return decimals.pack(result, type) if is_decimal else result

    count = call.of("count", sql) if averages else "1"
    if type is INT or (is_decimal and source.precision <= 9):
        return call.finish(type, finish, call.of("sum", sql), count)
    if source.is_wide or call.distinct or call.term.volatile or "call" in sql:
        return call.finish(type, finish, call.of("exact_sum", sql), count)
    # The halves are added apart, so that SQLite's own 64-bit sum cannot overflow.
    return call.finish(type, finish, call.of("sum", f"{sql} & 4294967295"), count, call.of("sum", f"{sql} >> 32"))


def _finite(value: float | None) -> Value:
    if value is not None and math.isinf(value):
        raise SqlError(8115, "Arithmetic overflow error converting expression to data type float.", state=2)
    return value


def _spread(call: Call) -> Term:
    if call.term.type.kind not in types.NUMBERS or call.term.type.kind is Kind.BIT:
        raise call.invalid()
    if call.distinct:
        raise NotSupported(f"{call.name}(DISTINCT ...)")
    lost = 0 if call.name.endswith("P") else 1
    takes_root = call.name.startswith("STDEV")

    def finish(count: int, total: float, squares: float) -> Value:
        if count <= lost:
            return None
        variance = max((squares - total * total / count) / (count - lost), 0.0)
        return _finite(math.sqrt(variance) if takes_root else variance)

    sql = coercion.convert(call.unit, call.term, FLOAT).sql
    return call.finish(FLOAT, finish, call.of("count", sql), call.of("total", sql), call.of("total", f"{sql} * {sql}"))


def _checksum(call: Call) -> Term:
    if call.term.type.kind is not Kind.INT:
        raise call.invalid()
    return Term(INT, call.of("checksum_agg", call.term.sql))


def _string_agg(call: Call) -> Term:
    value, separator = call.terms
    if call.distinct:
        raise CompileError(102, "Incorrect syntax near ','.", severity=15)
    kind = value.type.kind
    if (
        kind in types.BINARIES
        or kind in (Kind.NULL, Kind.UNIQUEIDENTIFIER, Kind.SQL_VARIANT)
        or not value.type.is_comparable
    ):
        raise coercion.invalid_argument(value, 1, "string_agg")
    is_narrow = kind in (Kind.CHAR, Kind.VARCHAR)
    if (separator.type.kind not in types.STRINGS and separator.type.kind is not Kind.NULL) or (
        is_narrow and separator.type.kind in types.UNICODE
    ):
        raise coercion.invalid_argument(separator, 2, "string_agg")
    if separator.type.length == types.MAX:
        raise CompileError(
            8734,
            "Separator parameter for STRING_AGG cannot be large object type such as VARCHAR(MAX) or NVARCHAR(MAX).",
        )
    if separator.run is None:
        raise CompileError(8733, "Separator parameter for STRING_AGG must be a string literal or variable.")
    limit = types.MAX if value.type.length == types.MAX else 8000 if is_narrow else 4000
    type = types.varchar(limit) if is_narrow else types.nvarchar(limit)

    def finish(text: str | None, count: int) -> Value:
        if text and len(text) > limit != types.MAX:
            message = (
                "STRING_AGG aggregation result exceeded the limit of 8000 bytes. Use LOB types to avoid result "
                "truncation."
            )
            raise SqlError(9829, message, state=int(not is_narrow))
        return (text or "") if count else None

    sql = value.sql if kind in types.STRINGS else coercion.convert(call.unit, value, type).sql
    joined = call.of("group_concat", f"{sql}, coalesce({separator.sql}, '') {call.order}")
    return call.finish(type, finish, joined, call.of("count", sql))


_AGGREGATES: dict[str, Callable[[Call], Term]] = {
    "COUNT": _count,
    "COUNT_BIG": _count,
    "APPROX_COUNT_DISTINCT": _count,
    "MIN": _extreme,
    "MAX": _extreme,
    "SUM": _sum_or_average,
    "AVG": _sum_or_average,
    "STDEV": _spread,
    "STDEVP": _spread,
    "VAR": _spread,
    "VARP": _spread,
    "CHECKSUM_AGG": _checksum,
    "STRING_AGG": _string_agg,
}
