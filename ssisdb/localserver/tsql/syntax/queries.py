"""Parsing of queries: SELECT, set operations, WITH and the clauses that follow them."""

from dataclasses import replace

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import calls, expressions, grouping, names, nodes, sources
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="})


def query(cursor: Cursor) -> nodes.Query:
    """A whole query, with its WITH and OPTION clauses."""
    common = common_tables(cursor)
    return replace(bare_query(cursor), common=common, max_recursion=options(cursor))


def common_tables(cursor: Cursor) -> tuple[nodes.CommonTable, ...]:
    def common_table() -> nodes.CommonTable:
        if cursor.accept("XMLNAMESPACES"):
            cursor.skip_parentheses()
            return nodes.CommonTable("", (), _unsupported("WITH XMLNAMESPACES"))
        name = cursor.name()
        columns = names.column_list(cursor)
        cursor.expect("AS")
        return nodes.CommonTable(name, columns, subquery(cursor))

    return cursor.separated(common_table) if cursor.accept("WITH") else ()


def _unsupported(construct: str) -> nodes.Query:
    return nodes.Query(nodes.Select((nodes.SelectItem(nodes.Unsupported(construct)),)))


def options(cursor: Cursor) -> int | None:
    """OPTION (...), of whose hints only MAXRECURSION changes a result."""
    if not cursor.accept("OPTION"):
        return None
    start = cursor.position
    cursor.skip_parentheses()
    end, limit = cursor.position, None
    for position in range(start, end):
        if cursor.tokens[position].key == "MAXRECURSION":
            cursor.position = position + 1
            limit = cursor.integer()
            if not 0 <= limit <= 32767:
                message = (
                    f"The value {limit} specified for the MAXRECURSION option exceeds the allowed maximum of 32767."
                )
                raise CompileError(310, message, severity=15, line=cursor.token.line)
    cursor.position = end
    return limit


def subquery(cursor: Cursor) -> nodes.Query:
    cursor.expect("(")
    line = cursor.token.line
    inner = bare_query(cursor)
    cursor.expect(")")
    first = inner.first_select
    if first and first.into:
        raise CompileError(156, "Incorrect syntax near the keyword 'INTO'.", severity=15, line=line)
    if _assigns(inner):
        raise CompileError(102, "Incorrect syntax near '='.", severity=15, line=line)
    check_ordered(inner, line)
    return inner


def check_ordered(inner: nodes.Query, line: int) -> None:
    """Only the outermost query may be ordered for order's sake."""
    limited = isinstance(inner.body, nodes.Select) and inner.body.top
    if inner.order and not (limited or inner.offset or inner.serialize):
        message = (
            "The ORDER BY clause is invalid in views, inline functions, derived tables, subqueries, and common table "
            "expressions, unless TOP, OFFSET or FOR XML is also specified."
        )
        raise CompileError(1033, message, severity=15, line=line)


def bare_query(cursor: Cursor) -> nodes.Query:
    line = cursor.token.line
    with cursor.nested():
        body = _union(cursor)
    if isinstance(body, nodes.SetOperation) and _assigns(body):
        message = (
            "Variable assignment is not allowed in a statement containing a top level UNION, INTERSECT or EXCEPT "
            "operator."
        )
        raise CompileError(10734, message, line=line)
    order = calls.order_by(cursor) if cursor.at("ORDER") else ()
    offset = fetch = None
    if order and cursor.accept("OFFSET"):
        offset = expressions.expression(cursor)
        cursor.expect_any("ROW", "ROWS")
        if cursor.at("FETCH") and cursor.peek(2).key != "FROM" and cursor.peek().key in ("FIRST", "NEXT"):
            cursor.position += 2
            fetch = expressions.expression(cursor)
            cursor.expect_any("ROW", "ROWS")
            cursor.expect("ONLY")
    serialize = _for_clause(cursor)
    if isinstance(body, nodes.Query) and not order and not serialize:
        return body
    if isinstance(body, nodes.Query) and not body.order and not body.serialize:
        body = body.body
    return nodes.Query(body, order, offset, fetch, serialize)


def _assigns(body: nodes.QueryBody) -> bool:
    if isinstance(body, nodes.SetOperation):
        return any(map(_assigns, body.operands))
    if isinstance(body, nodes.Select):
        return isinstance(body.items[0], nodes.SelectItem) and body.items[0].variable is not None
    return isinstance(body, nodes.Query) and _assigns(body.body)


def _union(cursor: Cursor) -> nodes.QueryBody:
    operator, operands = "", [_intersection(cursor)]
    while word := cursor.accept_any("UNION", "EXCEPT"):
        if word == "UNION" and cursor.accept("ALL"):
            word = "UNION ALL"
        if operator and word != operator:
            operands = [nodes.SetOperation(operator, tuple(operands))]
        operator = word
        operands.append(_intersection(cursor))
    return nodes.SetOperation(operator, tuple(operands)) if operator else operands[0]


def _intersection(cursor: Cursor) -> nodes.QueryBody:
    operands = [_operand(cursor)]
    while cursor.accept("INTERSECT"):
        operands.append(_operand(cursor))
    return operands[0] if len(operands) == 1 else nodes.SetOperation("INTERSECT", tuple(operands))


def _operand(cursor: Cursor) -> nodes.QueryBody:
    if not cursor.accept("("):
        return _select(cursor)
    inner = bare_query(cursor)
    check_ordered(inner, cursor.token.line)
    cursor.expect(")")
    return inner


def _select(cursor: Cursor) -> nodes.Select:
    line = cursor.token.line
    cursor.expect("SELECT")
    distinct = cursor.accept_any("DISTINCT", "ALL") == "DISTINCT"
    limit = top(cursor)
    items = cursor.separated(lambda: select_item(cursor))
    if len({isinstance(item, nodes.SelectItem) and item.variable is not None for item in items}) > 1:
        message = (
            "A SELECT statement that assigns a value to a variable must not be combined with data-retrieval operations."
        )
        raise CompileError(141, message, severity=15, line=line)
    into = names.object_name(cursor) if cursor.accept("INTO") else None
    if into and cursor.accept("ON"):
        cursor.advance()  # a filegroup
    tables = sources.from_clause(cursor)
    where = expressions.condition(cursor) if cursor.accept("WHERE") else None
    groups = grouping.group_by(cursor) if cursor.accept("GROUP", "BY") else []
    having = expressions.condition(cursor) if cursor.accept("HAVING") else None
    windows: tuple[tuple[str, nodes.Window], ...] = ()
    if cursor.peek(2).key == "AS" and cursor.accept("WINDOW"):
        windows = cursor.separated(lambda: _named_window(cursor))
    return nodes.Select(items, tables, where, tuple(groups), having, distinct, limit, into, windows)


def _named_window(cursor: Cursor) -> tuple[str, nodes.Window]:
    name = cursor.name()
    cursor.expect("AS")
    return name, calls.window(cursor)


def top(cursor: Cursor) -> nodes.Top | None:
    if not cursor.accept("TOP"):
        return None
    if not cursor.at("(") and cursor.token.kind is not TokenKind.NUMBER:
        raise cursor.error()
    return nodes.Top(expressions.primary(cursor), cursor.accept("PERCENT"), cursor.accept("WITH", "TIES"))


def select_item(cursor: Cursor) -> nodes.SelectItem | nodes.Star:
    token = cursor.token
    if cursor.accept("*"):
        return nodes.Star()
    following = cursor.peek().key
    if token.kind is TokenKind.VARIABLE and following in ASSIGNMENTS and not token.text.startswith("@@"):
        cursor.advance()
        return nodes.SelectItem(assigned_value(cursor, nodes.Variable(token.text)), variable=token.text)
    if following == "=" and (token.is_name or token.is_string):
        cursor.position += 2
        return nodes.SelectItem(expressions.expression(cursor), token.text)
    if following == "." and token.is_name:
        start = cursor.position
        qualifier = names.dotted(cursor)
        if cursor.accept(".", "*"):
            return nodes.Star(tuple(qualifier))
        cursor.position = start
    return nodes.SelectItem(expressions.expression(cursor), names.column_alias(cursor))


def assigned_value(cursor: Cursor, target: nodes.Expression) -> nodes.Expression:
    """What `= value` or `+= value` gives to `target`."""
    operator = cursor.expect_any(*ASSIGNMENTS)
    value = expressions.expression(cursor)
    return value if operator == "=" else nodes.Arithmetic(target, ((operator[0], value),))


def _for_clause(cursor: Cursor) -> nodes.ForClause | None:
    if cursor.accept("FOR", "BROWSE"):
        return nodes.ForClause("BROWSE", "")
    if not cursor.at("FOR", "XML") and not cursor.at("FOR", "JSON"):
        return None
    cursor.advance()
    form = cursor.advance().key
    is_xml = form == "XML"
    mode = cursor.expect_any("PATH", "AUTO", *(("RAW", "EXPLICIT") if is_xml else ()))
    element = _optional_name(cursor) if is_xml else None
    allowed = ("INCLUDE_NULL_VALUES", "WITHOUT_ARRAY_WRAPPER")
    root, words = None, set()
    while cursor.accept(","):
        if cursor.accept("ROOT"):
            named = _optional_name(cursor)
            root = "root" if named is None else named
        elif is_xml and cursor.accept("BINARY", "BASE64"):
            words.add("BASE64")
        elif is_xml and cursor.accept("ELEMENTS"):
            words.update(("ELEMENTS", cursor.accept_any("XSINIL", "ABSENT") or "ABSENT"))
        else:
            words.add(cursor.expect_any(*(("TYPE", "XMLDATA", "XMLSCHEMA") if is_xml else allowed)))
            _optional_name(cursor)
    return nodes.ForClause(form, mode, element, root, frozenset(words))


def _optional_name(cursor: Cursor) -> str | None:
    if not cursor.at("(") or not cursor.peek().is_string:
        return None
    cursor.advance()
    name = cursor.string()
    cursor.expect(")")
    return name


def values(cursor: Cursor) -> nodes.Query:
    """The rows that follow the word VALUES."""
    line = cursor.token.line
    rows = cursor.separated(lambda: cursor.parenthesized(lambda: expressions.expression_or_default(cursor)))
    if len(set(map(len, rows))) > 1:
        message = "The number of columns for each row in a table value constructor must be the same."
        raise CompileError(10709, message, line=line)
    return nodes.Query(nodes.Values(rows))
