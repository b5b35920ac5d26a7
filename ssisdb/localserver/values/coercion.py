"""The type that values of different types share: in CASE, UNION and COALESCE, and in a comparison."""

from collections.abc import Iterable
from dataclasses import replace

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.values import metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions.rules import Allowed, allowed, check, described
from ssisdb.localserver.values.types import Kind, SqlType

OPERATOR_NAMES = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "%": "modulo",
    "=": "equal to",
    "<>": "not equal to",
    "<": "less than",
    ">": "greater than",
    "<=": "less than or equal to",
    ">=": "greater than or equal to",
    "IS": "is",
    "IS NOT": "is not",
}


def incompatible(operator: str, left: SqlType, right: SqlType) -> CompileError:
    name = OPERATOR_NAMES.get(operator, f"'{operator}'")
    pair = f"{described(left)} and {described(right)}"
    return CompileError(402, f"The data types {pair} are incompatible in the {name} operator.")


def higher(left: SqlType, right: SqlType) -> SqlType:
    return right if t.PRECEDENCE[right.kind] > t.PRECEDENCE[left.kind] else left


def as_decimal(of: SqlType, other: SqlType) -> SqlType:
    """The decimal type that an operand takes beside the decimal `other`."""
    if of.kind in t.DECIMALS:
        return of
    if of.kind in t.EXACT_NUMBERS:
        return t.numeric(of.literal_digits or metadata.precision(of), of.scale)
    return other


def _digits(types: Iterable[SqlType], top: SqlType) -> tuple[int, int]:
    """The most that any of them has before the point, and after it."""
    each = [as_decimal(of, top) for of in types]
    return max(of.precision - of.scale for of in each), max(of.scale for of in each)


def shared_collation(types: Iterable[SqlType]) -> str:
    """A collation that someone chose wins over the default."""
    chosen = (of.collation for of in types if of.kind in t.TEXTS and of.collation != t.DEFAULT_COLLATION)
    return next(chosen, t.DEFAULT_COLLATION)


def common_type(types: Iterable[SqlType]) -> SqlType:
    """The type of the highest precedence, with room for the values of all; NULL if all are the bare NULL."""
    known = [of for of in types if of.kind is not Kind.NULL]
    if not known:
        return t.NULL
    top = max(known, key=lambda of: t.PRECEDENCE[of.kind])
    for of in known:
        check(of, top, explicit=False)
    kind = top.kind
    if kind in t.DECIMALS:
        whole, scale = _digits(known, top)
        precision = min(whole + scale, t.MAX_PRECISION)
        return SqlType(kind, precision=precision, scale=precision - whole)
    if kind in t.STRINGS or kind in t.BINARIES:
        if kind is Kind.NCHAR and any(of.kind is Kind.VARCHAR for of in known):
            kind = Kind.NVARCHAR
        lengths = [of.length for of in known]
        if t.MAX in lengths:
            kind = {Kind.CHAR: Kind.VARCHAR, Kind.NCHAR: Kind.NVARCHAR}.get(kind, kind)
        length = t.MAX if t.MAX in lengths else min(max(lengths), t.length_limit(kind))
        return SqlType(kind, length, collation=shared_collation(known))
    if kind in t.SCALED_TEMPORALS:
        return SqlType(kind, scale=max(metadata.scale(of) for of in known if of.kind in t.TEMPORALS))
    if kind is Kind.INT:
        digits = [of.literal_digits for of in known]
        return replace(top, literal_digits=max(digits) if all(digits) else 0)
    return top


def comparison_types(left: SqlType, right: SqlType, operator: str = "=") -> tuple[SqlType, SqlType]:
    """The types to convert each side to, after which the stored values compare under the higher one's collation.

    A side keeps its stored form wherever that is possible, so that an index on it serves.
    """
    if left.kind is Kind.NULL or right.kind is Kind.NULL:
        return higher(left, right), higher(left, right)
    kinds = {left.kind, right.kind}
    if kinds == {Kind.XML}:
        raise CompileError(
            305, "The XML data type cannot be compared or sorted, except when using the IS NULL operator."
        )
    mixes_time = Kind.TIME in kinds and len(kinds) == 2 and kinds <= t.TEMPORALS
    if not left.is_comparable or not right.is_comparable or mixes_time:
        raise incompatible(operator, left, right)
    if kinds <= t.STRINGS:
        collation = shared_collation((left, right))
        return replace(left, collation=collation), replace(right, collation=collation)
    if kinds <= t.INTEGERS | {Kind.BIT} or kinds <= t.BINARIES or kinds <= t.FLOATS:
        return left, right
    top = higher(left, right)
    if kinds <= t.TEMPORALS and (Kind.DATETIMEOFFSET not in kinds or len(kinds) == 1):
        return left, right
    if top.kind in t.SCALED_TEMPORALS and allowed(left, top) is allowed(right, top) is Allowed.IMPLICITLY:
        top = SqlType(top.kind, scale=7)
    elif top.kind in t.DECIMALS and kinds <= t.EXACT_NUMBERS:
        # Unlike the common type, this gives up no decimals to stay within 38 digits.
        whole, scale = _digits((left, right), top)
        top = SqlType(top.kind, precision=whole + scale, scale=scale)
    elif kinds <= t.EXACT_NUMBERS:
        top = t.MONEY
    check(left, top, explicit=False)
    check(right, top, explicit=False)
    return top, top
