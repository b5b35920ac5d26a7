"""Splits an expression into tokens, and reads its literals."""

import re
from decimal import Decimal
from typing import NamedTuple

from ssisdb.datatypes.code_pages import utf16_length
from ssisdb.datatypes.families import MAX_PRECISION
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.numbers import fitter
from ssisdb.datatypes.problems import ConversionError
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.expressions.errors import LITERAL_TOO_LARGE, SYNTAX, Failure
from ssisdb.expressions.syntax import Literal

_NAME = r"[^\W\d][\w@$#]*"
_TOKEN = re.compile(
    rf"""(?P<string>"(?:[^"\\]|\\.)*+")
    |(?P<number>0[xX][0-9a-fA-F]+\w*|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?\w*)
    |(?P<variable>@(?:\[[^\[\]]+\]|{_NAME}))
    |(?P<name>{_NAME})
    |(?P<bracketed>\[[^\[\]]+\])
    |(?P<lineage>\#[0-9]{{1,10}})
    |(?P<operator>[=!<>]=|&&|\|\||[-+*/%<>&^|!~?:(),.=])
    |(?P<stray>\S)""",
    re.VERBOSE | re.DOTALL,
)
_STRAY = {
    "'": ("Strings are written in double quotes.", 0xC00470D6),
    '"': ('This string has no closing quote. Inside a string, a backslash is written \\\\ and a quote \\".', SYNTAX),
    "@": ("A variable is written @name or @[Namespace::name].", SYNTAX),
    "[": ("This name has no closing bracket.", SYNTAX),
    "#": ("This column reference names no input column.", SYNTAX),
}
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPES = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_INTEGER = re.compile(r"(0x[0-9a-f]+|[0-9]+)(u?l?|lu)")
_FRACTION = re.compile(r"([0-9]*\.?([0-9]*)(e[+-]?[0-9]{1,4})?)([fl]?)")
_INTEGER_KINDS = {"": Kind.I4, "u": Kind.UI4, "l": Kind.I8, "ul": Kind.UI8, "lu": Kind.UI8}


class Token(NamedTuple):
    kind: str  # a group of the pattern above, an operator's own text, or "end"
    text: str
    at: int


def tokenize(text: str) -> list[Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind == "stray":
            reason, code = _STRAY.get(match[0], (f"{match[0]!r} has no meaning here.", SYNTAX))
            raise Failure(reason, code, match.start())
        tokens.append(Token(match[0] if kind == "operator" else kind, match[0], match.start()))
    return [*tokens, Token("end", "", len(text.rstrip()))]


def string_literal(token: Token) -> Literal:
    def unescape(match: re.Match[str]) -> str:
        escape, at = match[1], token.at + 1 + match.start()
        if escape in _ESCAPES:
            return _ESCAPES[escape]
        if len(escape) > 1 and int(escape[1:], 16):
            return chr(int(escape[1:], 16))
        if escape[0] == "x":
            raise Failure("\\x takes four hexadecimal digits, other than 0000.", 0xC00470B7, at)
        raise Failure(f"\\{escape} is no escape sequence. Write a backslash as \\\\.", 0xC00470B8, at)

    value = _ESCAPE.sub(unescape, token.text[1:-1])
    if not value.isascii():  # Two escapes may make one surrogate pair.
        value = value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return Literal(token.at, value, DataType(Kind.WSTR, utf16_length(value)))


def number_literal(token: Token) -> Literal:
    text = token.text.lower()
    if match := _INTEGER.fullmatch(text):
        number = Decimal(int(match[1], 16) if text.startswith("0x") else match[1])
        data_type = DataType(_INTEGER_KINDS[match[2]])
    elif match := _FRACTION.fullmatch(text):
        number = Decimal(match[1])
        if match[3] or match[4]:
            data_type = DataType(Kind.R4 if match[4] == "f" else Kind.R8)
        else:
            precision = min(len(match[1]) - 1, MAX_PRECISION)
            data_type = DataType(Kind.NUMERIC, precision=precision, scale=min(len(match[2]), MAX_PRECISION))
    else:
        raise Failure(f"{token.text} is not a number.", SYNTAX, token.at)
    try:
        return Literal(token.at, fitter(data_type)(number), data_type)
    except ConversionError:
        advice = " End it with L to make it a DT_I8." if data_type.kind is Kind.I4 else ""
        reason = f"This number is too large for {type_name(data_type)}.{advice}"
        raise Failure(reason, LITERAL_TOO_LARGE, token.at) from None
