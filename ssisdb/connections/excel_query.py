"""Runs a Jet SELECT over sheets, in a SQLite database in memory.

Only what means the same in both is let through; Jet's own operators and functions are Python functions. A date is
held as a BLOB of its ISO text, so that it sorts, and cannot be taken for a cell's text.
"""

import operator
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from itertools import islice, takewhile
from typing import Any

import sqlglot
from python_calamine import CellError, CellErrorType
from sqlglot import exp

from ssisdb.connections.excel import Table, Workbook
from ssisdb.connections.excel_cells import MOMENTS, as_datetime, cell_text
from ssisdb.datatypes.moments import DAY_ZERO
from ssisdb.errors import SsisError, Unsupported

_TOKEN = re.compile(
    r"""\[([^\]]*)\]|`([^`]*)`|'((?:[^']|'')*)'|"((?:[^"]|"")*)"|\#([^#]+)\#|(&)|\bTOP\s+(\d+)|\b(\w+)\s*\(""",
    re.IGNORECASE,
)
_SHARED = {
    *(exp.Select, exp.Union, exp.Subquery, exp.From, exp.Join, exp.Where, exp.Group, exp.Having, exp.Order),
    *(exp.Ordered, exp.Distinct, exp.Table, exp.TableAlias, exp.Alias, exp.Column, exp.Identifier, exp.Star),
    *(exp.Literal, exp.HexString, exp.Null, exp.Boolean, exp.Placeholder, exp.Paren, exp.And, exp.Or, exp.Not, exp.Is),
    *(exp.In, exp.Between, exp.Like, exp.Exists, exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Neg, exp.Limit),
    *(exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max),
}
_MAY_BE_TEXT = {exp.Anonymous, exp.Placeholder, exp.Min, exp.Max}
_OPERATORS = {exp.Add: "add", exp.Sub: "subtract", exp.Mul: "multiply", exp.Div: "divide", exp.DPipe: "concatenate"}
_WHOLE_WORDS = {"count", "sum", "avg", "min", "max", "in", "and", "or", "not", "exists", "from", "join", "on", "select"}
_WHOLE_WORDS |= {"where", "having", "by", "union", "all", "distinct", "between", "like"}


def _strict(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: None if None in values else _stored(function(*map(_loaded, values)))


def _number(value: Any) -> float:
    return (value - DAY_ZERO).total_seconds() / 86400 if isinstance(value, datetime) else float(value)


def _arithmetic(operation: Callable[[float, float], float]) -> Callable[..., Any]:
    def calculate(left: Any, right: Any) -> Any:
        if operation is operator.add and isinstance(left, str) and isinstance(right, str):
            return left + right
        result = operation(_number(left), _number(right))
        shifts_date = isinstance(left, datetime) != isinstance(right, datetime)
        return _date(result) if shifts_date and operation in (operator.add, operator.sub) else result

    return _strict(calculate)


def _date(value: Any) -> datetime:
    if isinstance(value, str):
        for form in ("%m/%d/%Y", "%m/%d/%Y %H:%M:%S", "%Y/%m/%d"):
            try:
                return datetime.strptime(value.strip(), form)
            except ValueError:
                continue
        return datetime.fromisoformat(value.strip())
    return value if isinstance(value, datetime) else DAY_ZERO + timedelta(value)


def _text(value: Any) -> str:
    value = _loaded(value)
    return "" if value is None else cell_text(value.date() if _is_day(value) else value)


def _is_day(value: Any) -> bool:
    return isinstance(value, datetime) and value.time() == datetime.min.time()


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": _arithmetic(operator.add),
    "subtract": _arithmetic(operator.sub),
    "multiply": _arithmetic(operator.mul),
    "divide": _arithmetic(operator.truediv),
    "concatenate": lambda left, right: None if left is right is None else _text(left) + _text(right),
    "iif": lambda test, yes, no: yes if test else no,
    "isnull": lambda value: -(value is None),
    "abs": _strict(lambda value: abs(_number(value))),
    "round": _strict(lambda value, digits=0: round(_number(value), int(digits))),
    "cdbl": _strict(_number),
    "cint": _strict(lambda value: round(_number(value))),
    "clng": _strict(lambda value: round(_number(value))),
    "cstr": _strict(_text),
    "cdate": _strict(_date),
    "year": _strict(lambda value: _date(value).year),
    "month": _strict(lambda value: _date(value).month),
    "day": _strict(lambda value: _date(value).day),
    "len": _strict(lambda value: len(_text(value))),
    "trim": _strict(lambda value: _text(value).strip(" ")),
    "ltrim": _strict(lambda value: _text(value).lstrip(" ")),
    "rtrim": _strict(lambda value: _text(value).rstrip(" ")),
    "ucase": _strict(lambda value: _text(value).upper()),
    "lcase": _strict(lambda value: _text(value).lower()),
    "left": _strict(lambda value, count: _text(value)[: int(count)]),
    "right": _strict(lambda value, count: _text(value)[-int(count) :] if int(count) else ""),
    "mid": _strict(lambda value, start, count=1 << 30: _text(value)[int(start) - 1 :][: int(count)]),
}


class Query:
    def __init__(self, sql: str) -> None:
        self._top: int | None = None
        self._tables: dict[str, str] = {}  # its name in SQLite -> in the workbook
        try:
            tree = sqlglot.parse_one(_TOKEN.sub(self._respelled, sql.strip().rstrip(";")), "sqlite")
        except (sqlglot.errors.SqlglotError, RecursionError) as error:
            details = getattr(error, "errors", None)
            near = f" near {details[0]['highlight']!r}" if details else ""
            raise SsisError(f"The query for the workbook has a syntax error{near}.") from None
        self._order: list[int] = []  # with TOP, where a row has its sort keys
        if self._top is not None:
            if not isinstance(tree, exp.Select):
                raise Unsupported("TOP in a UNION on a workbook")
            self._select_sort_keys(tree)
        for node in reversed(list(tree.walk())):
            self._translate(node)
        self._sql = tree.sql("sqlite")

    def run(self, workbook: Workbook, parameters: Sequence[object]) -> Table:
        problems: list[str] = []
        with closing(sqlite3.connect(":memory:")) as database:
            database.create_collation("jet", _compare)
            database.create_function("like", 2, _like)
            for name, function in _FUNCTIONS.items():
                database.create_function(f"jet_{name}", -1, _reporting(name, function, problems))
            for own, saved in self._tables.items():
                _load(database, own, workbook.table(saved))
            try:
                cursor = database.execute(self._sql, [_stored(value) for value in parameters])
                shown = len(cursor.description) - sum(at < 0 for at in self._order)
                rows = [[_loaded(value) for value in row[:shown]] for row in self._leading(cursor)]
            except sqlite3.Error as error:
                raise SsisError(f"The query on {workbook.name} failed: {problems[0] if problems else error}.") from None
            names = [column[0] for column in cursor.description[:shown]]
            return Table([f"Expr{1000 + at}" if _is_formula(name) else name for at, name in enumerate(names)], rows)

    def _select_sort_keys(self, tree: exp.Select) -> None:
        """Add each to the end of the row, unless it is a column's number."""
        aliases = {column.alias.casefold(): column.this for column in tree.expressions if column.alias}
        added = 0
        for ordered in tree.args["order"].expressions if tree.args.get("order") else ():
            key = ordered.this
            if key.is_int:
                self._order.append(int(key.name) - 1)
                continue
            if isinstance(key, exp.Column) and not key.table:
                key = aliases.get(key.name.casefold(), key)
            tree.append("expressions", key.copy())
            added += 1
            self._order.append(-added)

    def _leading(self, rows: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
        """Jet's TOP keeps the rows that tie with its last one."""

        def key(row: Sequence[Any]) -> list[Any]:
            return [_folded(row[at]) if isinstance(row[at], str) else row[at] for at in self._order]

        last = None
        for last in islice(rows, self._top):
            yield last
        if last and self._order:
            yield from takewhile(lambda row: key(row) == key(last), rows)

    def _respelled(self, token: re.Match[str]) -> str:
        bracketed, ticked, single, double, moment, ampersand, top, function = token.groups()
        if ampersand:
            return "||"
        if top:
            before, after = token.string[: token.start()], token.string[token.end() :]
            if not re.fullmatch(r"SELECT\s+(DISTINCT\s+)?", before.upper()) or re.match(r"\s*PERCENT", after.upper()):
                raise Unsupported("TOP PERCENT, or TOP in a subquery, on a workbook")
            self._top = int(top)
            return ""
        if function:
            if function.lower() in _WHOLE_WORDS:
                return token[0]
            if function.lower() not in _FUNCTIONS:
                raise Unsupported(f"The function {function} in a query on a workbook")
            return f"jet_{function.lower()}("
        if moment:
            try:
                return f"x'{_stored(_date(moment)).hex()}'"
            except ValueError:
                raise SsisError(f"#{moment}# is not a date. Write it as #2024-12-31#.") from None
        if single is not None:
            return token[0]
        if double is not None:
            return "'" + double.replace('""', '"').replace("'", "''") + "'"
        return _quoted(bracketed or ticked or "")

    def _translate(self, node: exp.Expr) -> None:
        kind = type(node)
        if kind in _OPERATORS:
            call = exp.Anonymous(this=f"jet_{_OPERATORS[kind]}", expressions=[node.this, node.expression])
            node.replace(_ignoring_case(call))
        elif kind in _MAY_BE_TEXT or node.is_string:
            node.replace(_ignoring_case(node.copy()))
        elif isinstance(node, exp.Table):
            own = f"sheet{len(self._tables)}"
            self._tables[own] = node.name
            node.set("alias", node.args.get("alias") or exp.TableAlias(this=exp.to_identifier(node.name, True)))
            node.set("this", exp.to_identifier(own))
        elif isinstance(node, exp.Column) and not node.table and not node.is_star:
            # SQLite takes an unknown name in double quotes for text; in backticks it is an error.
            plain = exp.Var(this="`" + node.name.replace("`", "``") + "`")
            node.set("this", plain)
        elif isinstance(node, exp.Boolean):
            node.replace(exp.Literal.number(-node.this))
        elif kind not in _SHARED:
            raise Unsupported(f"{node.key.upper()} in a query on a workbook")


def _ignoring_case(value: exp.Expr) -> exp.Expr:
    """SQLite compares by a column's collation only while the value is that bare column."""
    return exp.Collate(this=value, expression=exp.Var(this="jet"))


def _is_formula(name: str) -> bool:
    return name.endswith(" COLLATE jet") or bool(re.match(r"(?:COUNT|SUM|AVG)\(", name, re.IGNORECASE))


def _load(database: sqlite3.Connection, name: str, table: Table) -> None:
    columns = ", ".join(f"{_quoted(column)} COLLATE jet" for column in table.names or ["F1"])
    database.execute(f"CREATE TABLE {name} ({columns})")
    marks = ", ".join("?" * (len(table.names) or 1))
    database.executemany(f"INSERT INTO {name} VALUES ({marks})", (list(map(_stored, row)) for row in table.rows))


def _stored(value: Any) -> Any:
    if isinstance(value, MOMENTS):
        return as_datetime(value).isoformat(" ").encode()
    if isinstance(value, CellError):
        return b"#" + value.value.encode()
    if isinstance(value, bool):
        return -value
    return float(value) if isinstance(value, Decimal) else value


def _loaded(value: Any) -> Any:
    if not isinstance(value, bytes):
        return value
    text = value.decode()
    return CellError(CellErrorType.Value, text[1:]) if text[0] == "#" else datetime.fromisoformat(text)


def _reporting(name: str, function: Callable[..., Any], problems: list[str]) -> Callable[..., Any]:
    """SQLite tells only that a function failed, so the reason is kept aside."""

    def call(*values: Any) -> Any:
        try:
            return function(*values)
        except (ValueError, TypeError, ArithmeticError):
            problems.append(f"{name} cannot take {', '.join(repr(_text(value)) for value in values)}")
            raise

    return call


def _folded(text: str) -> str:
    return text.rstrip(" ").casefold()


def _compare(left: str, right: str) -> int:
    left, right = _folded(left), _folded(right)
    return (left > right) - (left < right)


def _like(pattern: Any, value: Any) -> bool | None:
    if pattern is None or value is None:
        return None
    wildcards = {"%": "*", "_": "?", "*": "[*]", "?": "[?]"}
    shell = re.sub(r"\[[^\]]*\]|[%_*?]", lambda found: wildcards.get(found[0], found[0]), _text(pattern))
    return fnmatchcase(_text(value).casefold(), shell.casefold())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
