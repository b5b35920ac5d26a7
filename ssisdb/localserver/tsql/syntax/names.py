"""Parsing of object names, type names and aliases."""

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax.nodes import ObjectName, TypeName
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

_TYPES_OF_SEVERAL_WORDS = {
    ("DOUBLE", "PRECISION"): "float",
    ("NATIONAL", "CHARACTER", "VARYING"): "nvarchar",
    ("NATIONAL", "CHAR", "VARYING"): "nvarchar",
    ("NATIONAL", "CHARACTER"): "nchar",
    ("NATIONAL", "CHAR"): "nchar",
    ("NATIONAL", "TEXT"): "ntext",
    ("CHARACTER", "VARYING"): "varchar",
    ("CHAR", "VARYING"): "varchar",
    ("NCHAR", "VARYING"): "nvarchar",
    ("BINARY", "VARYING"): "varbinary",
}


def dotted(cursor: Cursor) -> list[str]:
    """The parts of `a.b..c`, with "" for one left out. It stops before `.*`."""
    parts = [] if cursor.at(".") else [cursor.name()]
    while cursor.at(".") and not cursor.at(".", "*"):
        cursor.advance()
        if cursor.at("."):
            parts.append("")
        elif cursor.token.key in ("IDENTITYCOL", "ROWGUIDCOL"):
            parts.append(cursor.advance().key)
        else:
            parts.append(cursor.name())
    if not parts:
        raise cursor.error()
    return parts


def name_of(parts: list[str], line: int) -> ObjectName:
    if len(parts) > 4:
        message = f"The object name '{'.'.join(parts)}' contains more than the maximum number of prefixes."
        raise CompileError(117, message + " The maximum is 3.", severity=15, line=line)
    return ObjectName(parts[-1], *(part or None for part in reversed(parts[:-1])))


def object_name(cursor: Cursor) -> ObjectName:
    line = cursor.token.line
    return name_of(dotted(cursor), line)


def table_name(cursor: Cursor) -> ObjectName:
    """An object's name or a table variable."""
    if cursor.token.kind is TokenKind.VARIABLE:
        return ObjectName(cursor.advance().text)
    return object_name(cursor)


def cursor_name(cursor: Cursor) -> tuple[str, bool]:
    """The name of a T-SQL cursor or of its variable, and whether GLOBAL came before it."""
    if cursor.token.kind is TokenKind.VARIABLE:
        return cursor.advance().text, False
    is_global = cursor.peek().is_name and cursor.accept("GLOBAL")
    return cursor.name(), is_global


def type_name(cursor: Cursor) -> TypeName:
    schema = None
    name = next((name for words, name in _TYPES_OF_SEVERAL_WORDS.items() if cursor.accept(*words)), None)
    if name is None:
        name = cursor.name()
        if cursor.accept("."):
            schema, name = name, cursor.name()
    if not cursor.at("(") or cursor.peek().key == "SELECT":
        return TypeName(name, (), schema)

    def argument() -> int:
        if cursor.accept("MAX"):
            return -1
        if cursor.token.kind is not TokenKind.NUMBER:
            raise cursor.error()
        return cursor.integer()

    return TypeName(name, cursor.parenthesized(argument), schema)


def table_alias(cursor: Cursor) -> str | None:
    if cursor.accept("AS"):
        return cursor.name()
    return cursor.name() if at_bare_alias(cursor) else None


def column_alias(cursor: Cursor) -> str | None:
    if cursor.accept("AS"):
        return cursor.string() if cursor.token.is_string else cursor.name()
    if cursor.token.is_string:
        return cursor.string()
    return cursor.name() if at_bare_alias(cursor) else None


def at_bare_alias(cursor: Cursor) -> bool:
    """Whether the name that comes next is an alias, and not a label or the start of a clause."""
    token = cursor.token
    if not token.is_name or cursor.peek().key == ":":
        return False
    if token.key == "WINDOW":
        return cursor.peek(2).key != "AS"
    return token.key != "USING"


def column_list(cursor: Cursor) -> tuple[str, ...]:
    """Names in parentheses, if there are any."""
    if cursor.at("(") and cursor.peek().is_name:
        return cursor.parenthesized(cursor.name)
    return ()


def closing(cursor: Cursor, position: int) -> int:
    """The position of the parenthesis that closes the one at `position`, or of the last token before the end."""
    tokens = cursor.tokens
    depth = 0
    for at in range(position, len(tokens) - 1):
        key = tokens[at].key
        if key == "(":
            depth += 1
        elif key == ")":
            depth -= 1
            if depth == 0:
                return at
    return len(tokens) - 2


def at_subquery(cursor: Cursor) -> bool:
    """Whether a parenthesized query comes next, as against `((SELECT 1) + 1)` or a parenthesized join."""
    tokens = cursor.tokens
    inner = cursor.position
    while tokens[inner].key == "(":
        inner += 1
    if inner == cursor.position or tokens[inner].key != "SELECT":
        return False
    followers = (")", "UNION", "EXCEPT", "INTERSECT", "ORDER")
    return all(tokens[closing(cursor, at) + 1].key in followers for at in range(cursor.position + 1, inner))
