"""Fits a number to a numeric type."""

import math
import struct
from collections.abc import Callable
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context, Decimal
from typing import Any

from ssisdb.datatypes.families import INTEGERS, digits, integer_range, unscaled_range
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.datatypes.types import DataType, Kind

# Wide enough for the product or quotient of any two 38-digit numbers.
EXACT = Context(prec=120, rounding=ROUND_DOWN)

_SINGLE = struct.Struct("<f")


def fitter(target: DataType) -> Callable[[Any], Any]:
    """Return the function that makes an int, float or Decimal a value of the type."""
    if target.kind in INTEGERS:
        return _integer_fitter(*integer_range(target.kind))
    if target.kind is Kind.R8:
        return to_double
    if target.kind is Kind.R4:
        return to_single
    return _decimal_fitter(target)


def to_double(number: float | Decimal) -> float:
    value = float(number)
    if not math.isfinite(value):
        raise ConversionError(Problem.OVERFLOW)
    return value


def to_single(number: float | Decimal) -> float:
    try:
        return to_double(_SINGLE.unpack(_SINGLE.pack(float(number)))[0])
    except OverflowError:
        raise ConversionError(Problem.OVERFLOW) from None


def shortest_decimal(value: float, kind: Kind) -> Decimal:
    """Return the number that was meant, so that 0.29 is not cut to 0.28 for being a little less in binary."""
    if kind is Kind.R4:
        for significant in range(6, 10):
            text = f"{value:.{significant}g}"
            if abs(float(text)) < 3.402823e38 and to_single(float(text)) == value:
                return Decimal(text)
    return Decimal(repr(value))


def _integer_fitter(least: int, greatest: int) -> Callable[[Any], int]:
    def fit(number: Any) -> int:
        if least - 1 <= number <= greatest + 1 and least <= (value := round(number)) <= greatest:
            return int(value)
        raise ConversionError(Problem.OVERFLOW)

    return fit


def _decimal_fitter(target: DataType) -> Callable[[Any], Decimal]:
    scale = digits(target)[1]
    least, greatest = (Decimal(limit).scaleb(-scale, EXACT) for limit in unscaled_range(target))
    last_digit = Decimal(1).scaleb(-scale)
    rounding = ROUND_HALF_EVEN if target.kind is Kind.CY else ROUND_DOWN

    def fit(number: Any) -> Decimal:
        value = Decimal(number)
        if value.is_finite() and (not value or value.adjusted() < 40):
            value = value.quantize(last_digit, rounding, EXACT)
            if least <= value <= greatest:
                return value if value else value.copy_abs()
        raise ConversionError(Problem.OVERFLOW)

    return fit
