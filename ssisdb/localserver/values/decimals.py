"""Exact numbers as integers scaled by a power of ten."""

from decimal import Decimal
from typing import Any

from ssisdb.localserver.values.types import MAX_PRECISION, SqlType

WIDE_BYTES = 16
# A comparison may need more digits than a type can have. Such a value takes twice the bytes, and is never stored.
_BIASES: dict[int, int] = {size: 2 ** (8 * size - 1) for size in (WIDE_BYTES, 2 * WIDE_BYTES)}


def packed_size(of: SqlType) -> int:
    """In bytes, or 0 for a type that is kept as an int."""
    return 2 * WIDE_BYTES if of.precision > MAX_PRECISION else WIDE_BYTES if of.is_wide else 0


def unpack(value: Any) -> int:
    """The scaled integer of a stored exact number."""
    return int.from_bytes(value) - _BIASES[len(value)] if type(value) is bytes else value


def pack(scaled: int, of: SqlType) -> int | bytes:
    """The stored form of a scaled integer that fits the type."""
    size = packed_size(of)
    return (scaled + _BIASES[size]).to_bytes(size) if size else scaled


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
