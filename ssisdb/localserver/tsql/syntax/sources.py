"""Parsing of FROM clauses."""

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import calls, changes, expressions, names, nodes, queries
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

# These may also be written in parentheses with no WITH before them.
_OLD_HINTS = frozenset(
    """NOLOCK READUNCOMMITTED UPDLOCK REPEATABLEREAD SERIALIZABLE READCOMMITTED TABLOCK TABLOCKX PAGLOCK ROWLOCK
    NOWAIT READPAST XLOCK SNAPSHOT NOEXPAND HOLDLOCK INDEX""".split()  # noqa: SIM905
)
_HINTS = _OLD_HINTS | {
    *("READCOMMITTEDLOCK", "FORCESEEK", "FORCESCAN", "KEEPIDENTITY", "KEEPDEFAULTS"),
    *("IGNORE_CONSTRAINTS", "IGNORE_TRIGGERS", "SPATIAL_WINDOW_MAX_CELLS"),
}
_ROWSETS = ("OPENROWSET", "OPENQUERY", "OPENDATASOURCE", "OPENXML", "CONTAINSTABLE", "FREETEXTTABLE")
_JOIN_HINTS = ("LOOP", "HASH", "MERGE", "REMOTE")


def from_clause(cursor: Cursor) -> tuple[nodes.Source, ...]:
    return cursor.separated(lambda: source(cursor)) if cursor.accept("FROM") else ()


def source(cursor: Cursor) -> nodes.Source:
    with cursor.nested():
        left = _primary(cursor)
        while True:
            if cursor.accept("PIVOT", "("):
                left = _pivot(cursor, left)
            elif cursor.accept("UNPIVOT", "("):
                left = _unpivot(cursor, left)
            elif cursor.accept("CROSS", "JOIN"):
                left = nodes.Join("CROSS", left, _primary(cursor))
            elif cursor.at("CROSS", "APPLY") or cursor.at("OUTER", "APPLY"):
                side = cursor.advance().key
                cursor.advance()
                left = nodes.Join(f"{side} APPLY", left, _primary(cursor))
            elif kind := _join_kind(cursor):
                right = source(cursor)  # joins may nest, with their ON clauses in reverse order
                cursor.expect("ON")
                left = nodes.Join(kind, left, right, expressions.condition(cursor))
            else:
                return left


def _join_kind(cursor: Cursor) -> str | None:
    if cursor.accept("JOIN"):
        return "INNER"
    kind = cursor.accept_any("INNER", "LEFT", "RIGHT", "FULL")
    if kind:
        if kind != "INNER":
            cursor.accept("OUTER")
        cursor.accept_any(*_JOIN_HINTS)
        cursor.expect("JOIN")
    return kind


def _primary(cursor: Cursor) -> nodes.Source:
    if cursor.at("("):
        return _parenthesized(cursor)
    if cursor.accept("{", "OJ"):
        inner = source(cursor)
        cursor.expect("}")
        return inner
    if cursor.token.key in _ROWSETS:
        return _rowset(cursor)
    if cursor.token.kind is TokenKind.VARIABLE and cursor.peek().key == ".":
        variable = nodes.Variable(cursor.advance().text)
        cursor.expect(".", "NODES")
        return _xml_nodes(cursor, variable)
    cursor.accept("::")
    name = names.table_name(cursor)
    if cursor.at("(") and cursor.peek().key not in _OLD_HINTS and cursor.peek().key != "SELECT":
        if name.name == "nodes" and name.schema:
            column = tuple(part for part in (name.server, name.database, name.schema) if part)
            return _xml_nodes(cursor, nodes.ColumnName(column))
        return _function(cursor, name)
    if name.name.startswith("@"):
        return nodes.TableName(name, names.table_alias(cursor))
    refused = _system_time(cursor)
    early = hints(cursor, old_form=True)
    alias = names.table_alias(cursor)
    if cursor.accept("TABLESAMPLE"):
        cursor.accept("SYSTEM")
        cursor.skip_parentheses()
        if cursor.accept("REPEATABLE"):
            cursor.skip_parentheses()
        refused = nodes.Unsupported("TABLESAMPLE")
    table = nodes.TableName(name, alias, early + hints(cursor, old_form=True))
    return refused or table


def _system_time(cursor: Cursor) -> nodes.Unsupported | None:
    if not cursor.accept("FOR", "SYSTEM_TIME"):
        return None
    if cursor.accept("AS", "OF"):
        expressions.primary(cursor)
    elif cursor.accept("CONTAINED", "IN"):
        cursor.skip_parentheses()
    elif cursor.expect_any("FROM", "BETWEEN", "ALL") != "ALL":
        expressions.primary(cursor)
        cursor.expect_any("TO", "AND")
        expressions.primary(cursor)
    return nodes.Unsupported("FOR SYSTEM_TIME")


def hints(cursor: Cursor, *, old_form: bool = False) -> tuple[str, ...]:
    is_old = old_form and cursor.peek().key in _OLD_HINTS and cursor.accept("(")
    if not is_old and not cursor.accept("WITH", "("):
        return ()
    found: list[str] = []
    while not found or not cursor.accept(")"):
        token = cursor.take(TokenKind.WORD)
        if token.key not in _HINTS:
            message = f'"{token.text}" is not a recognized table hints option.'
            raise CompileError(321, message, severity=15, line=token.line)
        found.append(token.key)
        if cursor.accept("=") and not cursor.at("("):
            cursor.advance()
        if cursor.at("("):
            cursor.skip_parentheses()
        cursor.accept(",")
    return tuple(found)


def _parenthesized(cursor: Cursor) -> nodes.Source:
    if names.at_subquery(cursor):
        inner = queries.subquery(cursor)
        return nodes.Derived(inner, _alias(cursor), names.column_list(cursor))
    cursor.advance()
    if cursor.accept("VALUES"):
        rows = queries.values(cursor)
        cursor.expect(")")
        return nodes.Derived(rows, _alias(cursor), names.column_list(cursor))
    if cursor.token.key in changes.VERBS:
        change = changes.change(cursor)
        cursor.expect(")")
        return nodes.ChangeOutput(change, _alias(cursor), names.column_list(cursor))
    joined = source(cursor)
    if isinstance(joined, nodes.TableName):
        raise cursor.error()
    cursor.expect(")")
    return joined


def _alias(cursor: Cursor) -> str:
    cursor.accept("AS")
    return cursor.name()


def _function(cursor: Cursor, name: nodes.ObjectName) -> nodes.Source:
    if name.name.upper() == "CHANGETABLE":
        cursor.skip_parentheses()
        names.table_alias(cursor)
        return nodes.Unsupported("CHANGETABLE")
    arguments = calls.arguments(cursor)
    shape: tuple[nodes.JsonColumn, ...] = ()
    if name.name.upper() == "OPENJSON" and cursor.at("WITH", "("):
        cursor.advance()
        shape = cursor.parenthesized(lambda: _json_column(cursor))
    alias = names.table_alias(cursor)
    return nodes.TableFunction(name, arguments, alias, names.column_list(cursor) if alias else (), shape)


def _json_column(cursor: Cursor) -> nodes.JsonColumn:
    name, declared = cursor.name(), names.type_name(cursor)
    collation = cursor.name() if cursor.accept("COLLATE") else None
    path = cursor.string() if cursor.token.is_string else None
    return nodes.JsonColumn(name, declared, collation, path, cursor.accept("AS", "JSON"))


def _xml_nodes(cursor: Cursor, target: nodes.Expression) -> nodes.XmlNodes:
    cursor.expect("(")
    path = cursor.string()
    cursor.expect(")")
    alias = _alias(cursor)
    cursor.expect("(")
    column = cursor.name()
    cursor.expect(")")
    return nodes.XmlNodes(target, path, alias, column)


def _rowset(cursor: Cursor) -> nodes.Source:
    word = cursor.advance().key
    form = cursor.peek(4).key
    if word == "OPENROWSET" and cursor.at("(", "BULK") and form in ("SINGLE_BLOB", "SINGLE_CLOB", "SINGLE_NCLOB"):
        cursor.expect("(", "BULK")
        path = cursor.string()
        cursor.expect(",", form, ")")
        if not cursor.at("AS") and not cursor.token.is_name:
            message = "A correlation name must be specified for the bulk rowset in the from clause."
            raise CompileError(491, message, line=cursor.token.line)
        return nodes.BulkFile(path, form, _alias(cursor), names.column_list(cursor))
    construct = "OPENROWSET(BULK) with a format" if cursor.at("(", "BULK") else word
    cursor.skip_parentheses()
    if cursor.at("."):
        names.dotted(cursor)
    if cursor.at("WITH", "("):
        cursor.advance()
        cursor.skip_parentheses()
    if names.table_alias(cursor):
        names.column_list(cursor)
    return nodes.Unsupported(construct)


def _pivot(cursor: Cursor, inner: nodes.Source) -> nodes.Pivot:
    aggregate = calls.builtin(cursor)
    listed = aggregate.arguments if isinstance(aggregate, nodes.Call) and not aggregate.distinct else ()
    if not isinstance(aggregate, nodes.Call) or len(listed) != 1 or not isinstance(listed[0], nodes.ColumnName):
        raise CompileError(102, "Incorrect syntax near '('.", severity=15, line=cursor.token.line)
    cursor.expect("FOR")
    key = nodes.ColumnName(tuple(names.dotted(cursor)))
    cursor.expect("IN")
    values = cursor.parenthesized(cursor.name)
    cursor.expect(")")
    return nodes.Pivot(inner, aggregate, key, values, _alias(cursor))


def _unpivot(cursor: Cursor, inner: nodes.Source) -> nodes.Unpivot:
    value = cursor.name()
    cursor.expect("FOR")
    key = cursor.name()
    cursor.expect("IN")
    columns = cursor.parenthesized(lambda: names.dotted(cursor)[-1])
    cursor.expect(")")
    return nodes.Unpivot(inner, value, key, columns, _alias(cursor))
