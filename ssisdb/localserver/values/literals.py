"""The type and the value of each kind of literal."""

import math
import sys

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.values import decimals, text
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Kind, SqlType, Value


def literal(kind: str, content: str) -> tuple[SqlType, Value]:
    """`content` is a number's digits, a string's text, or a binary's hex digits."""
    if kind == "null":
        return t.NULL, None
    if kind == "string":
        return sized(Kind.VARCHAR, len(content)), text.to_code_page(content)
    if kind == "nstring":
        return sized(Kind.NVARCHAR, len(content)), content
    if kind == "binary":
        data = bytes.fromhex("0" * (len(content) % 2) + content)
        return sized(Kind.VARBINARY, len(data)), data
    if kind == "money":
        return _money(content)
    return _float(content) if "e" in content.lower() else _exact(content)


def sized(kind: Kind, length: int) -> SqlType:
    """The type that holds so many characters or bytes."""
    return SqlType(kind, t.MAX if length > t.length_limit(kind) else max(length, 1))


def _float(content: str) -> tuple[SqlType, Value]:
    value = float(content if content[-1] not in "eE+-" else content + "0")
    if math.isinf(value):
        message = f"The floating point value '{content}' is out of the range of computer representation (8 bytes)."
        raise CompileError(168, message, severity=15)
    return t.FLOAT, value if abs(value) >= sys.float_info.min else 0.0


def _exact(content: str) -> tuple[SqlType, Value]:
    whole, point, fraction = content.lstrip("+-").partition(".")
    digits = whole.lstrip("0") + fraction or "0"
    if len(digits) > t.MAX_PRECISION:
        message = f"The number '{content}' is out of the range for numeric representation (maximum precision 38)."
        raise CompileError(1007, message, severity=15)
    scaled = -int(digits) if content.startswith("-") else int(digits)
    if not point and -(2**31) <= scaled < 2**31:
        return SqlType(Kind.INT, literal_digits=len(digits)), scaled
    of = t.numeric(len(digits), len(fraction))
    return of, decimals.pack(scaled, of)


def _money(content: str) -> tuple[SqlType, Value]:
    of, value = _exact(content)
    scaled = decimals.rescale(decimals.unpack(value), of.scale, 4)
    if not -(2**63) <= scaled < 2**63:
        raise CompileError(151, f"'{content}' is an invalid money value.", severity=15)
    return t.MONEY, scaled
