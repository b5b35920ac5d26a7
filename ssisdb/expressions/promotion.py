"""The type in which two operands meet."""

from ssisdb.datatypes.families import (
    BINARIES,
    BLOBS,
    DATES,
    INTEGER_BITS,
    INTEGERS,
    MAX_PRECISION,
    NUMBERS,
    SIGNED,
    STRINGS,
    TIMES,
    digits,
    fraction_digits,
)
from ssisdb.datatypes.types import DataType, Kind

_SIGNED_OF_BITS = {INTEGER_BITS[kind]: kind for kind in SIGNED}
_LEAST_REDUCED_SCALE = 6


def numeric_result(operator: str, left: DataType, right: DataType) -> DataType | None:
    """Return the type of `left operator right`; for any operator but + - * /, the type that holds both."""
    kinds = {left.kind, right.kind}
    if not kinds <= NUMBERS:
        return None
    for kind in (Kind.R8, Kind.R4):
        if kind in kinds:
            return DataType(kind)
    if kinds == {Kind.CY}:
        return DataType(Kind.CY)
    if not kinds <= INTEGERS:
        return _exact_result(operator, *digits(left), *digits(right))
    if len(kinds & SIGNED) in (0, len(kinds)):
        return DataType(max(kinds, key=INTEGER_BITS.__getitem__))
    bits = max(INTEGER_BITS[kind] * (1 if kind in SIGNED else 2) for kind in kinds)
    return DataType(_SIGNED_OF_BITS[bits]) if bits in _SIGNED_OF_BITS else None


def _exact_result(operator: str, precision: int, scale: int, other_precision: int, other_scale: int) -> DataType:
    if operator == "*":
        whole, scale = precision - scale + other_precision - other_scale + 1, scale + other_scale
    elif operator == "/":
        whole, scale = precision - scale + other_scale, max(6, scale + other_precision + 1)
    else:
        whole = max(precision - scale, other_precision - other_scale) + (operator in ("+", "-"))
        scale = max(scale, other_scale)
    if whole + scale > MAX_PRECISION:
        scale = max(MAX_PRECISION - whole, min(scale, _LEAST_REDUCED_SCALE))
    return DataType(Kind.NUMERIC, precision=min(whole + scale, MAX_PRECISION), scale=scale)


def common_type(left: DataType, right: DataType) -> DataType | None:
    """Return the type of `? :` with these branches, if they are of one family."""
    kinds = {left.kind, right.kind}
    if kinds <= STRINGS:
        return DataType(Kind.WSTR, max(left.length, right.length))
    if left == right:
        return left
    if kinds <= NUMBERS:
        return numeric_result("?", left, right)
    if kinds <= DATES or kinds <= TIMES:
        for kind in (Kind.DBTIMESTAMPOFFSET, Kind.DBTIMESTAMP2, Kind.DBTIME2):
            if kind in kinds:
                return DataType(kind, scale=max(fraction_digits(left), fraction_digits(right)))
        return DataType(Kind.DBTIMESTAMP if len(kinds) > 1 else left.kind)
    if len(kinds) > 1:
        return None
    return max(left, right, key=lambda t: t.length) if kinds <= BINARIES | BLOBS else DataType(left.kind)
