"""Computes operators and functions over whole columns.

A kernel need only be right where it gives a value. Where it leaves NULL, or if it returns None, the node's own function
decides, so errors and rare cases are written once. An operand of one value stands for every row.
"""

from collections.abc import Callable
from typing import Any

import polars as pl

from ssisdb.datatypes.columns import filled, from_ticks, only_where, polars_type, stretched, to_ticks
from ssisdb.datatypes.families import (
    DECIMALS,
    FLOATS,
    INTEGERS,
    MAX_PRECISION,
    SIGNED,
    STRINGS,
    TEMPORALS,
    TEXTS,
    TIMES,
    digits,
    integer_range,
)
from ssisdb.datatypes.keys import TextKey, letter_key
from ssisdb.datatypes.moments import FIRST_TICK, LAST_TICK, TICKS_PER_DAY
from ssisdb.datatypes.number_kernels import (
    divided,
    finite,
    from_unscaled,
    magnitude,
    quotient,
    rescaled,
    shifted,
    unscaled,
    wide,
    within,
)
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.expressions import date_functions, string_kernels
from ssisdb.expressions.date_functions import MONTHS_IN, TICKS_IN
from ssisdb.expressions.math_functions import MAX_FLOAT_PLACES, WHOLE_FLOATS
from ssisdb.expressions.nodes import Apply
from ssisdb.expressions.operators import ARITHMETIC, BITWISE, COMPARISONS

Kernel = Callable[..., pl.Series | None]

_DBDATE, _DBTIMESTAMP = DataType(Kind.DBDATE), DataType(Kind.DBTIMESTAMP)
_WIDE_LIMIT = 10**MAX_PRECISION - 1
_POWERS_OF_TEN = pl.Series([10.0**places for places in range(MAX_FLOAT_PLACES + 1)])


def _same_length(*operands: pl.Series) -> list[pl.Series]:
    count = max(map(len, operands))
    return [stretched(values, count) for values in operands]


def _arithmetic(node: Apply, left: pl.Series, right: pl.Series) -> pl.Series | None:
    if node.type.kind in FLOATS:
        if node.name == "/":  # Polars divides by a single value through its reciprocal, which rounds twice.
            left, right = _same_length(left, right)
        return finite(ARITHMETIC[node.name](left, right))
    if node.type.kind in DECIMALS:
        return _exact_arithmetic(node, left, right)
    sizes = magnitude(left), magnitude(right)
    reach = sizes[0] * sizes[1] if node.name == "*" else sizes[0] + sizes[1]
    if reach > _WIDE_LIMIT:
        return None
    reach = max(reach, *sizes)
    working = pl.Int32 if reach < 2**31 else pl.Int64 if reach < 2**63 else pl.Int128
    left, right = left.cast(working), right.cast(working)
    if node.name in ARITHMETIC and node.name != "/":
        result = ARITHMETIC[node.name](left, right)
    else:
        result = quotient(left, right) if node.name == "/" else left - quotient(left, right) * right
    return result.cast(polars_type(node.type), strict=False)  # type: ignore[no-any-return]


def _aligned(node: Apply, left: pl.Series, right: pl.Series) -> tuple[pl.Series, pl.Series, int]:
    first, second = (digits(operand.type)[1] for operand in node.operands)
    scale = max(first, second)
    limit = _WIDE_LIMIT // 2  # Their sum must fit as well.
    return shifted(unscaled(left), scale - first, limit), shifted(unscaled(right), scale - second, limit), scale


def _exact_arithmetic(node: Apply, left: pl.Series, right: pl.Series) -> pl.Series | None:
    if node.name in ("+", "-"):
        left, right, scale = _aligned(node, left, right)
        return rescaled(ARITHMETIC[node.name](left, right), scale, node.type)
    first, second = (digits(operand.type)[1] for operand in node.operands)
    left, right = unscaled(left), unscaled(right)
    if node.name == "*":
        return rescaled(shifted(left, 0, _WIDE_LIMIT // (magnitude(right) or 1)) * right, first + second, node.type)
    return divided(left, right, first - second, node.type)


def _comparison(node: Apply, left: pl.Series, right: pl.Series) -> pl.Series | None:
    first, second = (operand.type for operand in node.operands)
    if first.kind in TEMPORALS:
        if left.dtype != right.dtype or not left.dtype.is_temporal():
            left, right = to_ticks(left, first), to_ticks(right, second)
    elif first.kind in DECIMALS or second.kind in DECIMALS:
        left, right, _ = _aligned(node, left, right)
    elif first.kind in FLOATS:
        left, right = finite(left), finite(right)
    elif first.kind in STRINGS and node.name not in ("==", "!="):
        low, high = (TextKey(side, letter_key(side)) for side in (left, right))
        low, high = (low, high) if node.name in ("<", ">=") else (high, low)
        return low.less(high) if node.name in ("<", ">") else ~low.less(high)
    return COMPARISONS[node.name](left, right)  # type: ignore[no-any-return]


def _signed(change: Callable[[pl.Series], pl.Series]) -> Kernel:
    def kernel(node: Apply, values: pl.Series) -> pl.Series:
        if node.type.kind in FLOATS:
            return finite(change(values))
        if node.type.kind in SIGNED and magnitude(values) <= integer_range(node.type.kind)[1]:
            return change(values)
        return rescaled(change(unscaled(values)), digits(node.type)[1], node.type)

    return kernel


def _to_whole(node: Apply, values: pl.Series) -> pl.Series:
    if node.type.kind in INTEGERS:
        return values
    if node.type.kind in FLOATS:
        return finite(values.floor() if node.name == "FLOOR" else values.ceil()) + 0.0  # Adding turns -0 into 0.
    one, counts = wide(10 ** digits(node.type)[1]), shifted(unscaled(values), 0, _WIDE_LIMIT // 2)
    return from_unscaled((counts if node.name == "FLOOR" else counts + one - wide(1)) // one * one, node.type)


def _round(node: Apply, values: pl.Series, places: pl.Series) -> pl.Series | None:
    places = within(places.cast(pl.Int64, strict=False), 0, MAX_FLOAT_PLACES)
    if node.type.kind in FLOATS:
        doubles, factor = _same_length(values.cast(pl.Float64), _POWERS_OF_TEN.gather(places))
        scaled = doubles * factor
        whole = scaled.round(0, mode="half_away_from_zero")
        result = whole / factor
        if not magnitude(whole) < WHOLE_FLOATS:
            result = doubles.zip_with(filled(scaled.abs() >= WHOLE_FLOATS, False), result)
        return finite(result.cast(values.dtype))
    if len(places) > 1 or places[0] is None:
        return None
    surplus = digits(node.type)[1] - places[0]
    if surplus <= 0:
        return values
    counts, unit = shifted(unscaled(values), 0, _WIDE_LIMIT // 2), wide(10**surplus)
    return from_unscaled((counts.abs() + wide(10**surplus // 2)) // unit * unit * counts.sign(), node.type)


def _sign(node: Apply, values: pl.Series) -> pl.Series:
    return values.to_physical().sign().cast(pl.Int32, strict=False)


def _on_doubles(compute: Callable[..., pl.Series]) -> Kernel:
    return lambda node, *operands: finite(compute(*operands))


def _power(base: pl.Series, exponent: pl.Series) -> pl.Series:
    base, exponent = _same_length(base, exponent)
    return only_where(exponent.is_not_null(), base.pow(exponent))


def _concatenate(node: Apply, *parts: pl.Series) -> pl.Series | None:
    return pl.select(pl.concat_str(parts)).to_series() if node.type.kind in TEXTS else None


def _on_dates(kernel: Kernel) -> Kernel:
    """Give a kernel its dates as ticks."""

    def on_ticks(node: Apply, *operands: pl.Series) -> pl.Series | None:
        types = [operand.type for operand in node.operands]
        within_day = node.name == "DATEPART" and node.date_part in ("hour", "minute", "second", "millisecond")
        if not within_day and any(data_type.kind in TIMES for data_type in types):
            return None  # A time takes today's date.
        ticks = (to_ticks(v, t) if t.kind in TEMPORALS else v for v, t in zip(operands, types, strict=True))
        return kernel(node.date_part, *ticks)

    return on_ticks


def _date_part(node: Apply, values: pl.Series) -> pl.Series | None:
    if node.date_part in ("year", "month", "day") and isinstance(values.dtype, pl.Date | pl.Datetime):
        part: pl.Series = getattr(values.dt, node.date_part)()
        return part.cast(pl.Int32)
    return _on_dates(_part_of_ticks)(node, values)


def _part_of_ticks(part: str, ticks: pl.Series) -> pl.Series:
    days = from_ticks(ticks, _DBDATE).dt
    parts: dict[str, Callable[[], Any]] = {
        "year": days.year,
        "quarter": days.quarter,
        "month": days.month,
        "day": days.day,
        "dayofyear": days.ordinal_day,
        "weekday": lambda: date_functions.weekday_at(ticks),
        "week": lambda: date_functions.week_at(ticks, days.ordinal_day()),
        "hour": lambda: ticks % TICKS_PER_DAY // TICKS_IN["hour"],
        "minute": lambda: ticks // TICKS_IN["minute"] % 60,
        "second": lambda: ticks // TICKS_IN["second"] % 60,
        "millisecond": lambda: date_functions.plus_milliseconds(ticks, 0) // TICKS_IN["millisecond"] % 1000,
    }
    result: pl.Series = parts[part]()
    return result.cast(pl.Int32)


def _date_add(part: str, count: pl.Series, ticks: pl.Series) -> pl.Series:
    span = (LAST_TICK - FIRST_TICK) // (TICKS_IN.get(part) or MONTHS_IN[part] * 31 * TICKS_PER_DAY)
    count = within(count.cast(pl.Int64, strict=False), -span, span)
    if part in MONTHS_IN:
        steps = (count * MONTHS_IN[part]).cast(pl.String) + "mo"
        moved = pl.select(pl.lit(from_ticks(ticks, _DBTIMESTAMP)).dt.offset_by(pl.lit(steps))).to_series()
        ticks = to_ticks(moved, _DBTIMESTAMP)
    elif part == "millisecond":
        ticks = date_functions.plus_milliseconds(ticks // 10 * 10, count)
    else:
        ticks = ticks + count * TICKS_IN[part]
    return from_ticks(within(ticks, FIRST_TICK, LAST_TICK), _DBTIMESTAMP)


def _date_diff(part: str, start: pl.Series, end: pl.Series) -> pl.Series:
    def boundaries(ticks: pl.Series) -> Any:
        if part in MONTHS_IN:
            return (_part_of_ticks("year", ticks) * 12 + _part_of_ticks("month", ticks) - 1) // MONTHS_IN[part]
        return date_functions.boundaries_before(part, ticks)

    result: pl.Series = boundaries(end) - boundaries(start)
    return result.cast(pl.Int32, strict=False)


KERNELS: dict[str, Kernel] = {
    **dict.fromkeys((*ARITHMETIC, "%"), _arithmetic),
    **dict.fromkeys(COMPARISONS, _comparison),
    **dict.fromkeys(BITWISE, lambda node, left, right: BITWISE[node.name](*_same_length(left, right))),
    "!": lambda node, values: ~values,
    "~": lambda node, values: ~values,
    "negate": _signed(lambda values: values * wide(-1) if values.dtype == pl.Int128 else -values),
    "concatenate": _concatenate,
    "ABS": _signed(pl.Series.abs),
    "CEILING": _to_whole,
    "FLOOR": _to_whole,
    "ROUND": _round,
    "SIGN": _sign,
    "SQUARE": _on_doubles(lambda values: values * values),
    "EXP": _on_doubles(pl.Series.exp),
    "SQRT": _on_doubles(pl.Series.sqrt),
    "LN": _on_doubles(pl.Series.log),
    "LOG": _on_doubles(pl.Series.log10),
    "POWER": _on_doubles(_power),
    "DATEPART": _date_part,
    "DATEADD": _on_dates(_date_add),
    "DATEDIFF": _on_dates(_date_diff),
    **string_kernels.KERNELS,
}
