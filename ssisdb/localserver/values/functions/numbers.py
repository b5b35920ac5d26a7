"""The mathematical functions."""

import math
import random
import threading
from collections.abc import Callable
from typing import Any

from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import converter, to_number
from ssisdb.localserver.values.conversions.rules import overflow
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind, SqlType

_FURTHEST_PLACE = 400  # no number has a digit further from its point


def _number_type(of: SqlType) -> SqlType:
    """The type in which a function that keeps its argument's type works."""
    if of.kind in (Kind.NULL, Kind.TINYINT, Kind.SMALLINT, Kind.INT):
        return t.INT
    if of.kind in t.MONEYS:
        return t.MONEY
    return of if of.kind in t.DECIMALS or of.kind is Kind.BIGINT else t.FLOAT


def _widest(of: SqlType) -> SqlType:
    return SqlType(of.kind, precision=t.MAX_PRECISION, scale=of.scale) if of.kind in t.DECIMALS else of


def _on_scaled(run: Callable[..., int], result: SqlType) -> Callable[..., Any]:
    low, high = to_number.bounds(result)

    def checked(value: Any, *others: Any) -> Any:
        scaled = run(decimals.unpack(value), *others)
        if not low <= scaled <= high:
            raise overflow("expression", result)
        return decimals.pack(scaled, result)

    return checked


def _abs(call: Call) -> Operation:
    call.expect(1)
    of = _number_type(call.types[0])
    return call.strict(of, abs if of is t.FLOAT else _on_scaled(abs, of), of)


def _sign(call: Call) -> Operation:
    call.expect(1)
    of = _number_type(call.types[0])
    if of is t.FLOAT:
        return call.strict(of, lambda value: float((value > 0) - (value < 0)), of)
    result = t.numeric(min(of.scale + 1, t.MAX_PRECISION), of.scale) if 0 < of.precision == of.scale else of
    return call.strict(result, _on_scaled(lambda value: ((value > 0) - (value < 0)) * 10**of.scale, result), of)


def _to_whole(call: Call) -> Operation:
    call.expect(1)
    of, sign = _number_type(call.types[0]), 1 if call.name == "floor" else -1
    if of is t.FLOAT:
        return call.strict(of, lambda value: float(sign * math.floor(sign * value)), of)
    result = SqlType(of.kind, precision=of.precision) if of.kind in t.DECIMALS else of
    old, new = 10**of.scale, 10**result.scale
    return call.strict(result, _on_scaled(lambda value: sign * (sign * value // old) * new, result), of)


def _round(call: Call) -> Operation:
    call.expect(2, 3)
    of = _number_type(call.types[0])

    def exact(value: int, places: int, truncate: int = 0) -> int:
        unit: int = 10 ** min(max(of.scale - places, 0), _FURTHEST_PLACE)
        return (decimals.truncate if truncate else decimals.divide)(value, unit) * unit

    def approximate(value: float, places: int, truncate: int = 0) -> float:
        numerator, denominator = value.as_integer_ratio()
        unit: int = 10 ** min(abs(places), _FURTHEST_PLACE)
        divide = decimals.truncate if truncate else decimals.divide
        if places < 0:
            return float(divide(numerator, denominator * unit) * unit)
        return divide(numerator * unit, denominator) / unit

    return call.strict(of, _guarded(approximate) if of is t.FLOAT else _on_scaled(exact, of), of, t.INT, t.INT)


def _guarded(run: Callable[..., float]) -> Callable[..., float]:
    def guarded(*values: Any) -> float:
        try:
            result = run(*values)
        except (ValueError, ZeroDivisionError):
            raise SqlError(3623, "An invalid floating point operation occurred.", ends=Ends.TRANSACTION) from None
        except OverflowError:
            result = math.inf
        if math.isinf(result):
            raise overflow("expression", t.FLOAT)
        return result

    return guarded


def _floating(run: Callable[..., float], least: int = 1, most: int | None = None) -> Binder:
    def bind(call: Call) -> Operation:
        call.expect(least, most)
        return call.strict(t.FLOAT, _guarded(run), t.FLOAT, t.FLOAT)

    return bind


def _through_float(run: Callable[..., float], count: int, scale: int = 0) -> Binder:
    """Computed as a float, and then given the type of the first argument."""

    def bind(call: Call) -> Operation:
        call.expect(count)
        result = _widest(_number_type(call.types[0]))
        if scale and result.kind in t.DECIMALS:
            result = t.numeric(t.MAX_PRECISION, scale)
        guarded, finish = _guarded(run), converter(t.FLOAT, result) or float
        return call.strict(result, lambda *values: finish(guarded(*values)), t.FLOAT, t.FLOAT)

    return bind


def _power(base: float, exponent: float) -> float:
    if base == 0 and exponent < 0:
        raise SqlError(8134, "Divide by zero error encountered.")
    return math.pow(base, exponent)


class _Generator(threading.local):
    """L'Ecuyer's combined generator, so that a seed gives the numbers that it gives on SQL Server."""

    def __init__(self) -> None:
        self.first, self.second = random.randrange(1, 2147483563), random.randrange(1, 2147483399)

    def next(self, seed: int | None = None) -> float:
        if seed is not None:
            self.first, self.second = abs(seed) % 2147483563 or 12345, 67890
        self.first = self.first * 40014 % 2147483563
        self.second = self.second * 40692 % 2147483399
        return ((self.first - self.second - 1) % 2147483562 + 1) * 4.656613e-10


_generator = _Generator()


def _rand(call: Call) -> Operation:
    call.expect(0, 1)
    run = call.strict(t.FLOAT, lambda *seed: _generator.next(*seed), t.INT).run
    return Operation(t.FLOAT, run, deterministic=False)


BINDERS: dict[str, Binder] = {
    "ABS": _abs,
    "ACOS": _floating(math.acos),
    "ASIN": _floating(math.asin),
    "ATAN": _floating(math.atan),
    "ATN2": _floating(lambda y, x: math.atan2(y, x) if x or y else math.sqrt(-1), 2),
    "CEILING": _to_whole,
    "COS": _floating(math.cos),
    "COT": _floating(lambda angle: 1 / math.tan(angle)),
    "DEGREES": _through_float(math.degrees, 1, scale=18),
    "EXP": _floating(math.exp),
    "FLOOR": _to_whole,
    "LOG": _floating(math.log, 1, 2),
    "LOG10": _floating(math.log10),
    "PI": _floating(lambda: math.pi, 0),
    "POWER": _through_float(_power, 2),
    "RADIANS": _through_float(math.radians, 1, scale=18),
    "RAND": _rand,
    "ROUND": _round,
    "SIGN": _sign,
    "SIN": _floating(math.sin),
    "SQRT": _floating(math.sqrt),
    "SQUARE": _floating(lambda value: value * value),
    "TAN": _floating(math.tan),
}
