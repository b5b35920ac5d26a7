"""Parsing of calls to built-in functions, with their special forms and OVER clauses."""

from collections.abc import Callable

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import expressions, names, nodes
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

_RESERVED_FUNCTIONS = frozenset({"COALESCE", "CONVERT", "TRY_CONVERT", "NULLIF", "LEFT", "RIGHT", "IDENTITY"})
_TAKE_A_DATE_PART = frozenset(
    {"DATEADD", "DATEDIFF", "DATEDIFF_BIG", "DATENAME", "DATEPART", "DATETRUNC", "DATE_BUCKET"}
)
_ODBC_FUNCTIONS = {
    "NOW": "GETDATE",
    "UCASE": "UPPER",
    "LCASE": "LOWER",
    "LENGTH": "LEN",
    "IFNULL": "ISNULL",
    "DAYOFMONTH": "DAY",
    "DATABASE": "DB_NAME",
    "USER": "USER_NAME",
} | {name: name for name in ("ABS", "LEFT", "RIGHT", "LTRIM", "RTRIM", "SUBSTRING", "YEAR", "MONTH", "REPLACE")}

_ODBC_DATE_PARTS = {"DAYNAME": ("DATENAME", "weekday"), "MONTHNAME": ("DATENAME", "month")} | {
    name: ("DATEPART", name.lower()) for name in ("QUARTER", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND")
}


def at_builtin(cursor: Cursor) -> bool:
    token = cursor.token
    if token.kind is not TokenKind.WORD or cursor.peek().key != "(":
        return False
    return (token.is_name or token.key in _RESERVED_FUNCTIONS) and cursor.peek(2).key != "SELECT"


def arguments(cursor: Cursor) -> tuple[nodes.Expression, ...]:
    if cursor.accept("(", ")"):
        return ()
    return cursor.parenthesized(lambda: expressions.expression_or_default(cursor))


def builtin(cursor: Cursor) -> nodes.Expression:
    name = cursor.advance().key
    if name in ("JSON_OBJECTAGG", "JSON_ARRAYAGG"):
        cursor.skip_parentheses()
        return nodes.Unsupported(name)
    cursor.expect("(")
    if special := _SPECIAL_FORMS.get(name):
        value = special(cursor, name)
        cursor.expect(")")
        return value
    distinct = cursor.accept_any("DISTINCT", "ALL") == "DISTINCT"
    star = cursor.accept("*")
    given = () if star or cursor.at(")") else cursor.separated(lambda: expressions.expression(cursor))
    if name in _TAKE_A_DATE_PART and given:
        given = (_date_part(name, given[0], cursor), *given[1:])
    if name == "ISJSON" and len(given) == 2 and isinstance(given[1], nodes.ColumnName):
        given = (given[0], nodes.Literal("string", ".".join(given[1].parts)))
    cursor.expect(")")
    ignores_nulls = cursor.accept("IGNORE", "NULLS")
    cursor.accept("RESPECT", "NULLS")
    within: tuple[nodes.Ordering, ...] = ()
    if cursor.accept("WITHIN", "GROUP", "("):
        within = order_by(cursor)
        cursor.expect(")")
    call = nodes.Call(name, given, distinct, star, within, over(cursor))
    return nodes.Unsupported("IGNORE NULLS") if ignores_nulls else call


def odbc_function(cursor: Cursor) -> nodes.Expression:
    name = cursor.take(TokenKind.WORD).key
    if name in _ODBC_DATE_PARTS:
        function, part = _ODBC_DATE_PARTS[name]
        return nodes.Call(function, (nodes.Literal("string", part), *arguments(cursor)))
    if name in _ODBC_FUNCTIONS:
        return nodes.Call(_ODBC_FUNCTIONS[name], arguments(cursor))
    if cursor.at("("):
        cursor.skip_parentheses()
    return nodes.Unsupported(f"The ODBC function {name}")


def _date_part(function: str, part: nodes.Expression, cursor: Cursor) -> nodes.Literal:
    if isinstance(part, nodes.ColumnName) and len(part.parts) == 1:
        return nodes.Literal("string", part.parts[0].lower())
    message = f"Invalid parameter 1 specified for {function.lower()}."
    raise CompileError(1023, message, severity=15, line=cursor.token.line)


def _cast(cursor: Cursor, name: str) -> nodes.Expression:
    operand = expressions.expression(cursor)
    cursor.expect("AS")
    return nodes.Cast(operand, names.type_name(cursor), tolerant=name == "TRY_CAST")


def _convert(cursor: Cursor, name: str) -> nodes.Expression:
    target = names.type_name(cursor)
    cursor.expect(",")
    operand = expressions.expression(cursor)
    style = expressions.expression(cursor) if cursor.accept(",") else None
    return nodes.Cast(operand, target, style, tolerant=name == "TRY_CONVERT")


def _parse(cursor: Cursor, name: str) -> nodes.Expression:
    operand = expressions.expression(cursor)
    cursor.expect("AS")
    target = names.type_name(cursor)
    culture = expressions.expression(cursor) if cursor.accept("USING") else None
    return nodes.Parse(operand, target, culture, tolerant=name == "TRY_PARSE")


def _iif(cursor: Cursor, name: str) -> nodes.Expression:
    test = expressions.condition(cursor)
    cursor.expect(",")
    value = expressions.expression(cursor)
    cursor.expect(",")
    return nodes.Case(((test, value),), expressions.expression(cursor))


def _trim(cursor: Cursor, name: str) -> nodes.Expression:
    side = None if cursor.peek().key in (")", ".") else cursor.accept_any("LEADING", "TRAILING", "BOTH")
    name = {"LEADING": "LTRIM", "TRAILING": "RTRIM"}.get(side or "", name)
    if side and cursor.accept("FROM"):
        return nodes.Call(name, (expressions.expression(cursor),))
    first = expressions.expression(cursor)
    if cursor.accept("FROM"):
        return nodes.Call(name, (expressions.expression(cursor), first))
    return nodes.Call(name, (first,))


def _identity(cursor: Cursor, name: str) -> nodes.Expression:
    target = names.type_name(cursor)
    if not cursor.accept(","):
        return nodes.IdentityColumn(target, 1, 1)
    seed = cursor.integer()
    cursor.expect(",")
    if not (increment := cursor.integer()):
        raise CompileError(2753, "Identity column contains invalid INCREMENT.", line=cursor.token.line)
    return nodes.IdentityColumn(target, seed, increment)


def _json_constructor(cursor: Cursor, name: str) -> nodes.Expression:
    keys: list[nodes.Expression] = []

    def member() -> nodes.Expression:
        if name == "JSON_OBJECT":
            keys.append(expressions.expression(cursor))
            cursor.expect(":")
        return expressions.expression(cursor)

    values = () if cursor.at(")") or cursor.peek().key == "ON" else cursor.separated(member)
    keeps_nulls = cursor.accept("NULL", "ON", "NULL") or (
        not cursor.accept("ABSENT", "ON", "NULL") and name == "JSON_OBJECT"
    )
    return nodes.JsonConstructor(tuple(keys) if name == "JSON_OBJECT" else None, values, keeps_nulls)


_SPECIAL_FORMS: dict[str, Callable[[Cursor, str], nodes.Expression]] = {
    "CAST": _cast,
    "TRY_CAST": _cast,
    "CONVERT": _convert,
    "TRY_CONVERT": _convert,
    "PARSE": _parse,
    "TRY_PARSE": _parse,
    "IIF": _iif,
    "JSON_ARRAY": _json_constructor,
    "JSON_OBJECT": _json_constructor,
    "TRIM": _trim,
    "IDENTITY": _identity,
}


def order_by(cursor: Cursor) -> tuple[nodes.Ordering, ...]:
    def ordering() -> nodes.Ordering:
        return nodes.Ordering(expressions.expression(cursor), cursor.accept_any("ASC", "DESC") == "DESC")

    cursor.expect("ORDER", "BY")
    return cursor.separated(ordering)


def over(cursor: Cursor) -> nodes.Window | None:
    if not cursor.accept("OVER"):
        return None
    return window(cursor) if cursor.at("(") else nodes.Window(base=cursor.name())


def window(cursor: Cursor) -> nodes.Window:
    cursor.expect("(")
    base = cursor.name() if cursor.token.is_name and cursor.token.key not in ("PARTITION", "ROWS", "RANGE") else None
    partition = cursor.separated(lambda: expressions.expression(cursor)) if cursor.accept("PARTITION", "BY") else ()
    order = order_by(cursor) if cursor.at("ORDER") else ()
    start = end = None
    unit = cursor.accept_any("ROWS", "RANGE") if order or partition or base else None
    if unit:
        between = cursor.accept("BETWEEN")
        start, end = _frame_bound(cursor), "CURRENT ROW"
        if between:
            cursor.expect("AND")
            end = _frame_bound(cursor)
    cursor.expect(")")
    return nodes.Window(partition, order, unit, start, end, base)


def _frame_bound(cursor: Cursor) -> str:
    if cursor.accept("CURRENT", "ROW"):
        return "CURRENT ROW"
    if cursor.token.kind is not TokenKind.NUMBER and not cursor.at("UNBOUNDED"):
        raise cursor.error()
    distance = cursor.accept_any("UNBOUNDED") or cursor.integer()
    return f"{distance} {cursor.expect_any('PRECEDING', 'FOLLOWING')}"
