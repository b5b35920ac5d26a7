"""Builds the syntax tree of an expression."""

from functools import lru_cache

from ssisdb.datatypes.names import KINDS
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.expressions.errors import SYNTAX, Failure
from ssisdb.expressions.syntax import Call, Cast, Chain, Column, Conditional, Link, Literal, Syntax, Unary, Variable
from ssisdb.expressions.tokens import Token, number_literal, string_literal, tokenize

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 150

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}


@lru_cache(maxsize=2048)
def parse(text: str) -> tuple[Variable | None, Syntax]:
    """Return the variable that the text assigns to, if any, and the expression."""
    if len(text) > MAX_CHARACTERS:
        raise Failure(f"An expression may have at most {MAX_CHARACTERS:,} characters.", SYNTAX)
    return _Parser(tokenize(text)).statement()


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._index = 0
        self._depth = 0

    def statement(self) -> tuple[Variable | None, Syntax]:
        target = None
        operator = "".join(token.kind for token in self._tokens[1:3])
        if self._next.kind == "variable" and operator.startswith(("=", ":=")) and not operator.startswith("=="):
            target = _variable(self._take())
            self._accept(":")  # Packages that SSIS saved also assign with :=.
            self._take()
        expression = self._expression()
        self._expect("end", "an operator")
        return target, expression

    @property
    def _next(self) -> Token:
        return self._tokens[self._index]

    def _take(self) -> Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def _accept(self, kind: str) -> bool:
        found = self._next.kind == kind
        self._index += found
        return found

    def _expect(self, kind: str, wanted: str = "") -> Token:
        if self._next.kind != kind:
            raise self._unexpected(wanted or kind)
        return self._take()

    def _unexpected(self, wanted: str) -> Failure:
        token = self._next
        if token.kind == "=":
            return Failure("Two values are compared with ==.", 0xC00470D7, token.at)
        found = "the expression ends" if token.kind == "end" else f"found {token.text[:40]}"
        return Failure(f"Expected {wanted} but {found}.", SYNTAX, token.at)

    def _deeper(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise Failure(f"An expression may nest at most {MAX_NESTING} deep.", SYNTAX, self._next.at)

    def _expression(self) -> Syntax:
        cases = []
        last = self._binary(0)
        at = self._next.at
        while self._accept("?"):
            self._deeper()
            cases.append((last, self._expression()))
            self._depth -= 1
            self._expect(":")
            last = self._binary(0)
        return Conditional(at, tuple(cases), last) if cases else last

    def _binary(self, lowest: int) -> Syntax:
        self._deeper()
        left = self._prefixed()
        while (level := _PRECEDENCE.get(self._next.kind, -1)) >= lowest:
            links = []
            while _PRECEDENCE.get(self._next.kind) == level:
                operator = self._take()
                links.append(Link(operator.at, operator.kind, self._binary(level + 1)))
            left = Chain(links[0].at, left, tuple(links))
        self._depth -= 1
        return left

    def _prefixed(self) -> Syntax:
        token = self._next
        is_cast = token.kind == "(" and self._tokens[self._index + 1].text.upper() in KINDS
        if not is_cast and token.kind not in ("-", "!", "~"):
            return self._primary()
        self._deeper()
        if is_cast:
            node: Syntax = Cast(token.at, *self._type(), self._prefixed())
        else:
            node = Unary(token.at, self._take().kind, self._prefixed())
        self._depth -= 1
        return node

    def _type(self) -> tuple[Kind, tuple[Syntax, ...]]:
        self._expect("(")
        if self._next.text.upper() not in KINDS:
            raise self._unexpected("a type such as DT_I4")
        kind, parameters = KINDS[self._take().text.upper()], []
        while self._accept(","):
            parameters.append(self._expression())
        self._expect(")")
        return kind, tuple(parameters)

    def _primary(self) -> Syntax:
        token = self._next
        if token.kind not in ("(", "string", "number", "variable", "lineage", "name", "bracketed"):
            raise self._unexpected("a value")
        self._take()
        if token.kind == "(":
            inner = self._expression()
            if self._next.kind == "," and isinstance(inner, Column) and inner.name.upper().startswith("DT_"):
                raise Failure(f"{inner.name} is not a type.", SYNTAX, inner.at)
            self._expect(")")
            return inner
        if token.kind in ("string", "number"):
            return string_literal(token) if token.kind == "string" else number_literal(token)
        if token.kind == "variable":
            return _variable(token)
        if token.kind == "lineage":
            return Column(token.at, lineage_id=int(token.text[1:]))
        name = token.text.strip("[]")
        if self._next.kind != "(":
            return self._named(token, name)
        if name.upper() == "NULL":
            return Cast(token.at, *self._type(), None)
        self._take()
        arguments: list[Syntax] = []
        while not self._accept(")"):
            if arguments:
                self._expect(",", ", or )")
            arguments.append(self._expression())
        return Call(token.at, name, tuple(arguments))

    def _named(self, token: Token, name: str) -> Syntax:
        if token.text.upper() in ("TRUE", "FALSE"):
            return Literal(token.at, name.upper() == "TRUE", DataType(Kind.BOOL))
        if token.text.upper() == "NULL":
            raise Failure("NULL needs a type, as in NULL(DT_I4). To test for it, use ISNULL().", SYNTAX, token.at)
        if not self._accept("."):
            return Column(token.at, name)
        column = self._take() if self._next.kind == "bracketed" else self._expect("name", "a column")
        return Column(token.at, column.text.strip("[]"), component=name)


def _variable(token: Token) -> Variable:
    return Variable(token.at, token.text[1:].strip("[]"))
