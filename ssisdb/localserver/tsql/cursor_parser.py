"""Parses the statements on cursors."""

from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.parsing import StatementParser
from ssisdb.localserver.tsql.statements import Statement
from ssisdb.localserver.tsql.syntax import names

_CURSOR_OPTIONS = (
    *("LOCAL", "GLOBAL", "FORWARD_ONLY", "SCROLL", "STATIC", "KEYSET", "DYNAMIC", "FAST_FORWARD", "READ_ONLY"),
    *("SCROLL_LOCKS", "OPTIMISTIC", "TYPE_WARNING", "INSENSITIVE"),
)


class CursorParser(StatementParser):
    def cursor_definition(self, name: str) -> Statement:
        cursor = self.cursor
        options = []
        while not cursor.accept("FOR"):
            options.append(cursor.expect_any("CURSOR", *_CURSOR_OPTIONS))
        if "CURSOR" not in options:
            raise cursor.error()
        query = self.query()
        if cursor.accept("FOR", "UPDATE"):
            if cursor.accept("OF"):
                cursor.separated(self.object_name)
        elif cursor.accept("FOR", "READ", "ONLY"):
            options.append("READ_ONLY")
        return tree.DeclareCursor(name, tuple(options), query)

    def fetch(self) -> Statement:
        cursor = self.cursor
        direction = cursor.accept_any("NEXT", "PRIOR", "FIRST", "LAST", "ABSOLUTE", "RELATIVE")
        offset = self.constant() if direction in ("ABSOLUTE", "RELATIVE") else None
        if not cursor.accept("FROM") and direction:
            raise cursor.error()
        name, is_global = names.cursor_name(cursor)
        into = cursor.separated(self.variable) if cursor.accept("INTO") else ()
        return tree.Fetch(name, is_global, direction or "NEXT", offset, into)
