"""T-SQL text as tokens, and the cursor that the parsers move over them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import NamedTuple, TypeVar

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.values.text import CURRENCY_SIGN

T = TypeVar("T")

MAX_NESTING = 200
MAX_NAME_LENGTH = 128

RESERVED = frozenset(
    """
    ADD ALL ALTER AND ANY AS ASC AUTHORIZATION BACKUP BEGIN BETWEEN BREAK BROWSE BULK BY CASCADE CASE CHECK CHECKPOINT
    CLOSE CLUSTERED COALESCE COLLATE COLUMN COMMIT COMPUTE CONSTRAINT CONTAINS CONTAINSTABLE CONTINUE CONVERT CREATE
    CROSS CURRENT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER CURSOR DATABASE DBCC DEALLOCATE DECLARE
    DEFAULT DELETE DENY DESC DISTINCT DISTRIBUTED DOUBLE DROP ELSE END ERRLVL ESCAPE EXCEPT EXEC EXECUTE EXISTS EXIT
    EXTERNAL FETCH FILE FILLFACTOR FOR FOREIGN FREETEXT FREETEXTTABLE FROM FULL FUNCTION GOTO GRANT GROUP HAVING
    HOLDLOCK IDENTITY IDENTITY_INSERT IDENTITYCOL IF IN INDEX INNER INSERT INTERSECT INTO IS JOIN KEY KILL LEFT LIKE
    LINENO MERGE NATIONAL NOCHECK NONCLUSTERED NOT NULL NULLIF OF OFF OFFSETS ON OPEN OPENDATASOURCE OPENQUERY
    OPENROWSET OPENXML OPTION OR ORDER OUTER OVER PERCENT PIVOT PLAN PRIMARY PRINT PROC PROCEDURE PUBLIC RAISERROR READ
    READTEXT RECONFIGURE REFERENCES REPLICATION RESTORE RESTRICT RETURN REVERT REVOKE RIGHT ROLLBACK ROWCOUNT
    ROWGUIDCOL RULE SAVE SCHEMA SELECT SESSION_USER SET SETUSER SHUTDOWN SOME STATISTICS SYSTEM_USER TABLE TABLESAMPLE
    TEXTSIZE THEN TO TOP TRAN TRANSACTION TRIGGER TRUNCATE TRY_CONVERT TSEQUAL UNION UNIQUE UNPIVOT UPDATE UPDATETEXT
    USE USER VALUES VARYING VIEW WAITFOR WHEN WHERE WHILE WITH WRITETEXT
    """.split()  # noqa: SIM905
)


class TokenKind(Enum):
    WORD = "word"  # a keyword, a bare name (#temp too), or $action
    QUOTED = "quoted"  # [name] or "name"
    VARIABLE = "variable"  # @name or @@name
    NUMBER = "number"
    MONEY = "money"
    BINARY = "binary"
    STRING = "string"
    NSTRING = "nstring"
    SYMBOL = "symbol"
    END = "end"


class Token(NamedTuple):
    """`text` has no quotes, escapes, 0x or $. `key` is a word in upper case or a symbol, and "" for the rest."""

    kind: TokenKind
    text: str
    key: str
    line: int
    start: int
    end: int

    @property
    def is_name(self) -> bool:
        return self.kind is TokenKind.QUOTED or (self.kind is TokenKind.WORD and self.key not in RESERVED)

    @property
    def is_string(self) -> bool:
        return self.kind is TokenKind.STRING or self.kind is TokenKind.NSTRING


_TOKEN = re.compile(
    rf"""(?:[\s\x00-\x1f\u200b\ufeff]+|--[^\r\n]*)*+(?:
      (?P<nstring>[Nn]'(?:[^']+|'')*+')
    | (?P<word>(?:[^\W\d]|\#|\$(?=[A-Za-z]))[\w@\#$]*)
    | (?P<variable>@[\w@\#$]*)
    | (?P<string>'(?:[^']+|'')*+')
    | (?P<binary>0[xX][0-9A-Fa-f]*)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]*)?)
    | (?P<quoted>\[(?:[^\]]+|\]\])*+\]|"(?:[^"]+|"")*+")
    | (?P<money>{CURRENCY_SIGN}[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))
    | (?P<comment>/\*)
    | (?P<symbol><\s*[>=]|>\s*=|!\s*[=<>]|[-+*/%&|^]=|::|[-+*/%&|^~=<>(),.;:{{}}])
    | (?P<end>\Z)
    | (?P<other>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_CONTINUATION = re.compile(r"\\\r?\n")
_KINDS = {kind.value: kind for kind in TokenKind}


def tokenize(text: str, *, quoted_identifier: bool = True) -> list[Token]:
    """The tokens of `text`, the last of them of kind END."""
    tokens: list[Token] = []
    position = counted = 0
    line = 1
    while match := _TOKEN.match(text, position):
        group = match.lastgroup or "end"
        start, position = match.span(group)
        line += text.count("\n", counted, start)
        counted = start
        found, key = match[group], ""
        if group == "word":
            key = found.upper()
        elif group == "symbol":
            key = found if len(found) == 1 else "".join(found.split())
        elif group == "string" or group == "nstring":
            found = _CONTINUATION.sub("", found[found.index("'") + 1 : -1].replace("''", "'"))
        elif group == "quoted":
            closer = found[-1]
            found = found[1:-1].replace(closer * 2, closer)
            if closer == '"' and not quoted_identifier:
                group = "string"
        elif group == "binary":
            found = found[2:]
        elif group == "money":
            found = found[1:]
        elif group == "comment":
            position = _comment_end(text, start, line)
            continue
        elif group == "other":
            raise _stray(text, start, line)
        if len(found) > MAX_NAME_LENGTH and group in ("word", "quoted", "variable"):
            message = f"The identifier that starts with '{found[:128]}' is too long. Maximum length is 128."
            raise CompileError(103, message, severity=15, state=4, line=line)
        tokens.append(Token(_KINDS[group], found, key, line, start, position))
        if group == "end":
            break
    return tokens


def _comment_end(text: str, start: int, line: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    raise CompileError(113, "Missing end comment mark '*/'.", severity=15, line=line)


def _stray(text: str, start: int, line: int) -> CompileError:
    if text[start] in "'\"[":
        message = f"Unclosed quotation mark after the character string '{text[start + 1 : start + 200]}'."
        return CompileError(105, message, severity=15, line=line)
    return CompileError(102, f"Incorrect syntax near '{text[start]}'.", severity=15, line=line)


class Cursor:
    """A position in a batch's tokens. Keys are upper-case words or symbols; a quoted name matches none."""

    def __init__(self, text: str, *, quoted_identifier: bool = True) -> None:
        self.text = text
        self.tokens = tokenize(text, quoted_identifier=quoted_identifier)
        self.position = 0  # may be saved and set back
        self._last = len(self.tokens) - 1
        self._depth = 0
        self._quoted_identifier = quoted_identifier

    def set_quoted_identifier(self, on: bool) -> None:
        """The option takes effect while a batch is parsed. Either way there are as many tokens."""
        if on != self._quoted_identifier and '"' in self.text:
            self.tokens[:] = tokenize(self.text, quoted_identifier=on)
        self._quoted_identifier = on

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    @property
    def at_end(self) -> bool:
        return self.position == self._last

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, self._last)]

    def advance(self) -> Token:
        """Take the current token."""
        if self.position == self._last:
            raise self.error()
        self.position += 1
        return self.tokens[self.position - 1]

    def at(self, *sequence: str) -> bool:
        """Whether these keys come next, one after another."""
        position = self.position
        for key in sequence:
            if self.tokens[position].key != key:
                return False
            position += 1
        return True

    def accept(self, *sequence: str) -> bool:
        if not self.at(*sequence):
            return False
        self.position += len(sequence)
        return True

    def expect(self, *sequence: str) -> None:
        for key in sequence:
            if self.tokens[self.position].key != key:
                raise self.error()
            self.position += 1

    def accept_any(self, *choices: str) -> str | None:
        """Take the current token if it is one of these, and give its key."""
        key = self.tokens[self.position].key
        if key not in choices:
            return None
        self.position += 1
        return key

    def expect_any(self, *choices: str) -> str:
        key = self.accept_any(*choices)
        if key is None:
            raise self.error()
        return key

    def take(self, *kinds: TokenKind) -> Token:
        if self.token.kind not in kinds:
            raise self.error()
        return self.advance()

    def name(self) -> str:
        """An identifier: quoted, or a word that is not reserved."""
        token = self.token
        if not token.is_name:
            raise self.error()
        if not token.text:
            raise CompileError(1038, "An object or column name is missing or empty.", severity=15, line=token.line)
        return self.advance().text

    def string(self) -> str:
        return self.take(TokenKind.STRING, TokenKind.NSTRING).text

    def integer(self) -> int:
        """A whole number, with an optional sign."""
        sign = -1 if self.accept_any("-", "+") == "-" else 1
        token = self.token
        if token.kind is not TokenKind.NUMBER or not token.text.isdigit() or len(token.text) > 38:
            raise self.error()
        return sign * int(self.advance().text)

    def separated(self, item: Callable[[], T]) -> tuple[T, ...]:
        """One or more items with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return tuple(items)

    def parenthesized(self, item: Callable[[], T]) -> tuple[T, ...]:
        self.expect("(")
        items = self.separated(item)
        self.expect(")")
        return items

    def skip_parentheses(self) -> None:
        """Pass over a parenthesized list of options that change no result."""
        self.expect("(")
        depth = 1
        while depth:
            key = self.advance().key
            depth += (key == "(") - (key == ")")

    def text_since(self, position: int) -> str:
        """The source from the token at `position` to the last one taken."""
        return self.text[self.tokens[position].start : self.tokens[self.position - 1].end]

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Wrap each recursive rule in this, so that deep input is refused before the stack runs out."""
        if self._depth >= MAX_NESTING:
            message = f"Some part of your SQL statement is nested too deeply (the limit is {MAX_NESTING} levels)."
            raise CompileError(191, message, severity=15, line=self.token.line)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def error(self) -> CompileError:
        """The syntax error for the current token, to be raised."""
        token = self.tokens[self.position - 1] if self.at_end and self.position else self.token
        if token.key in RESERVED and not self.at_end:
            return CompileError(156, f"Incorrect syntax near the keyword '{token.text}'.", severity=15, line=token.line)
        return CompileError(102, f"Incorrect syntax near '{token.text[:128]}'.", severity=15, line=token.line)
