"""Parsing of expressions and conditions."""

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import calls, names, nodes, queries
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

_ADDITIVE = frozenset("+-&|^")
_MULTIPLICATIVE = frozenset("*/%")
_COMPARISONS = {"=": "=", "<>": "<>", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "!<": ">=", "!>": "<="}
_AFTER_A_VALUE = {*_ADDITIVE, *_MULTIPLICATIVE, *_COMPARISONS, "IS", "IN", "LIKE", "BETWEEN", "COLLATE", "AT", "."}
LITERALS: dict[TokenKind, nodes.LiteralKind] = {
    TokenKind.NUMBER: "number",
    TokenKind.STRING: "string",
    TokenKind.NSTRING: "nstring",
    TokenKind.BINARY: "binary",
    TokenKind.MONEY: "money",
}
_WITHOUT_PARENTHESES = frozenset({"CURRENT_TIMESTAMP", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER", "USER"})
_ODBC_LITERALS = {"D": "datetime", "TS": "datetime", "GUID": "uniqueidentifier"}


def expression(cursor: Cursor) -> nodes.Expression:
    with cursor.nested():
        first = _product(cursor)
        rest = []
        while cursor.token.key in _ADDITIVE:
            rest.append((cursor.advance().key, _product(cursor)))
        return nodes.Arithmetic(first, tuple(rest)) if rest else first


def expression_or_default(cursor: Cursor) -> nodes.Expression:
    return nodes.Default() if cursor.accept("DEFAULT") else expression(cursor)


def _product(cursor: Cursor) -> nodes.Expression:
    first = _factor(cursor)
    rest = []
    while cursor.token.key in _MULTIPLICATIVE:
        rest.append((cursor.advance().key, _factor(cursor)))
    return nodes.Arithmetic(first, tuple(rest)) if rest else first


def _factor(cursor: Cursor) -> nodes.Expression:
    key = cursor.token.key
    if key in ("-", "+", "~"):
        cursor.advance()
        with cursor.nested():
            # A sign binds less tightly than * and /, so -100 / -100 * 10 is 0.
            return nodes.Unary(key, _factor(cursor) if key == "~" else _product(cursor))
    value = primary(cursor)
    while True:
        if cursor.accept("COLLATE"):
            value = nodes.Collate(value, cursor.name())
        elif cursor.accept("AT", "TIME", "ZONE"):
            value = nodes.Call("AT TIME ZONE", (value, primary(cursor)))
        elif cursor.at(".") and cursor.peek(2).key == "(":
            cursor.advance()
            value = nodes.MethodCall(value, cursor.name(), calls.arguments(cursor))
        elif isinstance(value, nodes.Variable | nodes.MethodCall | nodes.Unsupported) and cursor.accept("."):
            value = nodes.Unsupported(f"The property .{cursor.name()}")
        else:
            return value


def primary(cursor: Cursor) -> nodes.Expression:
    token = cursor.token
    if token.kind in LITERALS:
        return nodes.Literal(LITERALS[token.kind], cursor.advance().text)
    if token.kind is TokenKind.VARIABLE:
        cursor.advance()
        return nodes.Call(token.text.upper()) if token.text.startswith("@@") else nodes.Variable(token.text)
    if token.key == "(":
        return _parenthesized(cursor)
    if cursor.accept("NULL"):
        return nodes.Literal("null")
    if cursor.accept("CASE"):
        return _case(cursor)
    if cursor.accept("{"):
        return _odbc_escape(cursor)
    if token.key in _WITHOUT_PARENTHESES:
        return nodes.Call(cursor.advance().key)
    if token.key in ("IDENTITYCOL", "ROWGUIDCOL"):
        return nodes.ColumnName((cursor.advance().key,))
    if cursor.accept("NEXT", "VALUE", "FOR"):
        sequence = names.object_name(cursor)
        return nodes.NextValue(sequence, calls.over(cursor))
    if calls.at_builtin(cursor):
        return calls.builtin(cursor)
    return _named(cursor)


def _parenthesized(cursor: Cursor) -> nodes.Expression:
    if names.at_subquery(cursor):
        return nodes.Subquery(queries.subquery(cursor))
    cursor.advance()
    value = expression(cursor)
    cursor.expect(")")
    return value


def _named(cursor: Cursor) -> nodes.Expression:
    line = cursor.token.line
    parts = names.dotted(cursor)
    if cursor.accept("::"):
        member = cursor.name()
        if cursor.at("("):
            calls.arguments(cursor)
        return nodes.Unsupported(f"{parts[-1]}::{member}")
    if cursor.at("(") and cursor.peek().key != "SELECT":
        return nodes.UserCall(names.name_of(parts, line), calls.arguments(cursor))
    return nodes.ColumnName(tuple(parts))


def _case(cursor: Cursor) -> nodes.Case:
    subject = None if cursor.at("WHEN") else expression(cursor)
    branches: list[tuple[nodes.Condition, nodes.Expression]] = []
    while not branches or cursor.at("WHEN"):
        cursor.expect("WHEN")
        test = condition(cursor) if subject is None else nodes.Comparison("=", subject, expression(cursor))
        cursor.expect("THEN")
        branches.append((test, expression(cursor)))
    otherwise = expression(cursor) if cursor.accept("ELSE") else None
    cursor.expect("END")
    return nodes.Case(tuple(branches), otherwise)


def _odbc_escape(cursor: Cursor) -> nodes.Expression:
    value: nodes.Expression
    key = cursor.expect_any("FN", "T", *_ODBC_LITERALS)
    if key == "FN":
        value = calls.odbc_function(cursor)
    elif key == "T":
        cursor.string()
        value = nodes.Unsupported("The ODBC literal {t ...}")
    else:
        text = cursor.string()
        if key != "GUID":
            text = text.replace("-", "")  # the form that reads alike under every DATEFORMAT
        value = nodes.Cast(nodes.Literal("string", text), nodes.TypeName(_ODBC_LITERALS[key]))
    cursor.expect("}")
    return value


def condition(cursor: Cursor) -> nodes.Condition:
    with cursor.nested():
        operands = [_conjunction(cursor)]
        while cursor.accept("OR"):
            operands.append(_conjunction(cursor))
        return operands[0] if len(operands) == 1 else nodes.Logical("OR", tuple(operands))


def _conjunction(cursor: Cursor) -> nodes.Condition:
    operands = [_negation(cursor)]
    while cursor.accept("AND"):
        operands.append(_negation(cursor))
    return operands[0] if len(operands) == 1 else nodes.Logical("AND", tuple(operands))


def _negation(cursor: Cursor) -> nodes.Condition:
    negated = False
    while cursor.accept("NOT"):
        negated = not negated
    test = _predicate(cursor)
    return nodes.Not(test) if negated else test


def _predicate(cursor: Cursor) -> nodes.Condition:
    if cursor.accept("EXISTS"):
        return nodes.Exists(queries.subquery(cursor))
    if cursor.accept("UPDATE", "("):
        column = cursor.name()
        cursor.expect(")")
        return nodes.ColumnUpdated(column)
    if word := cursor.accept_any("CONTAINS", "FREETEXT"):
        cursor.skip_parentheses()
        return nodes.Unsupported(word)
    if cursor.at("(") and _holds_condition(cursor):
        cursor.advance()
        test = condition(cursor)
        cursor.expect(")")
        return test
    left = expression(cursor)
    if operator := _COMPARISONS.get(cursor.token.key):
        cursor.advance()
        if quantifier := cursor.accept_any("ALL", "ANY", "SOME"):
            return nodes.Quantified(operator, left, quantifier == "ALL", queries.subquery(cursor))
        return nodes.Comparison(operator, left, expression(cursor))
    if cursor.accept("IS"):
        negated = cursor.accept("NOT")
        if cursor.accept("DISTINCT", "FROM"):
            return nodes.Comparison("IS" if negated else "IS NOT", left, expression(cursor))
        cursor.expect("NULL")
        return nodes.Not(nodes.IsNull(left)) if negated else nodes.IsNull(left)
    if cursor.accept("NOT"):
        return nodes.Not(_negatable(cursor, left))
    return _negatable(cursor, left)


def _holds_condition(cursor: Cursor) -> bool:
    """Tell `(a = b)` from `(a) = b` by what follows, which needs no second try."""
    after = names.closing(cursor, cursor.position) + 1
    key = cursor.tokens[after].key
    if key == "NOT":
        key = cursor.tokens[after + 1].key
    return key not in _AFTER_A_VALUE and cursor.peek().key != "SELECT"


def _negatable(cursor: Cursor, left: nodes.Expression) -> nodes.Condition:
    if cursor.accept("IN"):
        if names.at_subquery(cursor):
            return nodes.Quantified("=", left, False, queries.subquery(cursor))
        return nodes.InList(left, cursor.parenthesized(lambda: expression(cursor)))
    if cursor.accept("LIKE"):
        pattern = expression(cursor)
        if cursor.accept("{", "ESCAPE"):
            escape = expression(cursor)
            cursor.expect("}")
            return nodes.Like(left, pattern, escape)
        return nodes.Like(left, pattern, expression(cursor) if cursor.accept("ESCAPE") else None)
    if cursor.accept("BETWEEN"):
        low = expression(cursor)
        cursor.expect("AND")
        high = expression(cursor)
        return nodes.Logical("AND", (nodes.Comparison(">=", left, low), nodes.Comparison("<=", left, high)))
    near = cursor.peek(-1) if cursor.at_end else cursor.token
    message = (
        f"An expression of non-boolean type specified in a context where a condition is expected, near '{near.text}'."
    )
    raise CompileError(4145, message, severity=15, line=near.line)
