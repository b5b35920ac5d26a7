"""The mathematical functions."""

import math
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import Any

from ssisdb.datatypes.numbers import EXACT, to_double
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.expressions.errors import Failure

MAX_FLOAT_PLACES = 22  # the largest power of ten that a double holds exactly
WHOLE_FLOATS = 2.0**52  # from here on a double has no fraction


def absolute(number: Any) -> Any:
    return number.copy_abs() if isinstance(number, Decimal) else abs(number)


def ceiling(number: Any) -> Any:
    return number.to_integral_value(ROUND_CEILING) if isinstance(number, Decimal) else math.ceil(number)


def floor(number: Any) -> Any:
    return number.to_integral_value(ROUND_FLOOR) if isinstance(number, Decimal) else math.floor(number)


def rounded(number: Any, places: int) -> Any:
    if places < 0:
        raise Failure(f"ROUND cannot round to {places} places.", 0xC00470E6)
    if isinstance(number, Decimal):
        return number.quantize(Decimal(1).scaleb(-min(places, 38)), ROUND_HALF_UP, EXACT)
    if isinstance(number, int) or places > MAX_FLOAT_PLACES:
        return number
    factor = 10.0**places
    scaled = abs(number) * factor
    if not scaled < WHOLE_FLOATS:
        return number
    return math.copysign((math.floor(scaled) + (scaled % 1 >= 0.5)) / factor, number)


def sign(number: Any) -> int:
    return int(number > 0) - int(number < 0)


def on_doubles(name: str, function: Callable[..., float], code: int) -> Callable[..., float]:
    def compute(*numbers: float) -> float:
        try:
            return to_double(function(*numbers))
        except OverflowError:
            raise ConversionError(Problem.OVERFLOW) from None
        except ValueError:
            raise Failure(f"{name}({', '.join(f'{n:g}' for n in numbers)}) is not defined.", code) from None

    return compute
