"""Exact numbers as integers scaled by a power of ten."""

from decimal import Decimal
from typing import Any

from ssisdb.localserver.values.types import SqlType

WIDE_BYTES = 16
WIDE_BIAS = 2**127


def unpack(value: Any) -> int:
    """The scaled integer of a stored exact number."""
    return int.from_bytes(value) - WIDE_BIAS if type(value) is bytes else value


def pack(scaled: int, of: SqlType) -> int | bytes:
    """The stored form of a scaled integer that fits the type."""
    return (scaled + WIDE_BIAS).to_bytes(WIDE_BYTES) if of.is_wide else scaled


def divide(dividend: int, divisor: int) -> int:
    """The quotient, with a half rounded away from zero."""
    quotient = (2 * abs(dividend) + abs(divisor)) // (2 * abs(divisor))
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def truncate(dividend: int, divisor: int) -> int:
    """The quotient, cut toward zero."""
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def rescale(scaled: int, old_scale: int, new_scale: int) -> int:
    factor: int = 10 ** abs(new_scale - old_scale)
    return scaled * factor if new_scale >= old_scale else divide(scaled, factor)


def to_text(scaled: int, scale: int) -> str:
    if not scale:
        return str(scaled)
    digits = str(abs(scaled)).rjust(scale + 1, "0")
    return f"{'-' if scaled < 0 else ''}{digits[:-scale]}.{digits[-scale:]}"


def to_decimal(value: Any, of: SqlType) -> Decimal:
    return Decimal(to_text(unpack(value), of.scale))


def from_ratio(number: Decimal | float, scale: int) -> int:
    numerator, denominator = number.as_integer_ratio()
    return divide(numerator * 10**scale, denominator)
