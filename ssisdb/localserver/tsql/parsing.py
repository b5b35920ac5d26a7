"""What the parsers of all statements share."""

from ssisdb.localserver.tsql.definitions import Options
from ssisdb.localserver.tsql.statements import Refused
from ssisdb.localserver.tsql.syntax import expressions, names, nodes, queries
from ssisdb.localserver.tsql.syntax.expressions import LITERALS
from ssisdb.localserver.tsql.syntax.nodes import Expression, Literal
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

STATEMENT_STARTS = frozenset(
    """
    ALTER BACKUP BEGIN BREAK BULK CHECKPOINT CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE DELETE DENY DROP ELSE
    END EXEC EXECUTE FETCH GOTO GRANT IF INSERT KILL MERGE OPEN PRINT RAISERROR RECONFIGURE RESTORE RETURN REVERT
    REVOKE ROLLBACK SAVE SELECT SET TRUNCATE UPDATE USE WAITFOR WHILE ;
    """.split()  # noqa: SIM905
)


class StatementParser:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor

    def expression(self) -> nodes.Expression:
        return expressions.expression(self.cursor)

    def condition(self) -> nodes.Condition:
        return expressions.condition(self.cursor)

    def query(self) -> nodes.Query:
        return queries.query(self.cursor)

    def object_name(self) -> nodes.ObjectName:
        return names.object_name(self.cursor)

    def type_name(self) -> nodes.TypeName:
        return names.type_name(self.cursor)

    @property
    def at_statement_end(self) -> bool:
        cursor = self.cursor
        # A label, ENABLE and DISABLE are not reserved words, so only the next token tells.
        is_unreserved = cursor.token.is_name and cursor.peek().key in (":", "TRIGGER")
        return cursor.at_end or cursor.token.key in STATEMENT_STARTS or is_unreserved

    def skip_statement(self) -> None:
        while not self.at_statement_end:
            if self.cursor.at("("):
                self.cursor.skip_parentheses()
            else:
                self.cursor.advance()

    def refuse(self, construct: str) -> Refused:
        self.skip_statement()
        return Refused(construct)

    def constant(self) -> Expression:
        """A literal or a variable: all that EXEC, RAISERROR and THROW take."""
        cursor = self.cursor
        if cursor.accept("NULL"):
            return Literal("null")
        if sign := cursor.accept_any("-", "+"):
            number = cursor.take(TokenKind.NUMBER, TokenKind.MONEY)
            return nodes.Unary(sign, Literal(LITERALS[number.kind], number.text))
        if cursor.token.kind not in (TokenKind.VARIABLE, *LITERALS):
            raise cursor.error()
        return expressions.primary(cursor)

    def argument_value(self) -> Expression:
        if self.cursor.accept("DEFAULT"):
            return nodes.Default()
        return Literal("nstring", self.cursor.name()) if self.cursor.token.is_name else self.constant()

    def variable(self) -> str:
        return self.cursor.take(TokenKind.VARIABLE).text

    def names(self) -> tuple[str, ...]:
        """A list of names in parentheses, if one comes next."""
        return self.cursor.parenthesized(self.cursor.name) if self.cursor.at("(") else ()

    def word(self) -> str:
        return self.cursor.take(TokenKind.WORD).key

    def options(self) -> Options:
        """`NAME [= value], ...`"""
        return dict(self.cursor.separated(self._option))

    def options_in_parentheses(self) -> Options:
        return dict(self.cursor.parenthesized(self._option))

    def _option(self) -> tuple[str, str]:
        cursor = self.cursor
        name, value = self.word(), ""
        if cursor.accept("="):
            token = cursor.advance()
            value = token.key if token.key in ("ON", "OFF") else token.text
            if token.kind is TokenKind.BINARY:
                value = "0x" + value
            while word := cursor.accept_any("MINUTES", "HASHED", "MUST_CHANGE", "UNLOCK"):
                name = "HASHED" if word == "HASHED" else name
            cursor.accept("ON", "PARTITIONS")
        if cursor.at("(") and cursor.peek().key != "SELECT":
            cursor.skip_parentheses()
        return name, value
