"""Converts whole columns to numbers. A kernel leaves NULL where it cannot vouch for the result."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from ssisdb.datatypes.columns import nulls, only_where, polars_type, repeated
from ssisdb.datatypes.families import DECIMALS, FLOATS, INTEGERS, MAX_PRECISION, digits, unscaled_range
from ssisdb.datatypes.locales import US_ENGLISH, Locale, locale_of
from ssisdb.datatypes.parsing import BLANKS
from ssisdb.datatypes.rowwise import FEW_ROWS, put, undecided_rows, worth_a_kernel
from ssisdb.datatypes.text_kernels import any_of, longest
from ssisdb.datatypes.types import DataType, Kind

_WIDEST = 10**MAX_PRECISION - 1
_EXACT_IN_A_DOUBLE = 2**53
_SAFELY_SCALED = 1e13


def wide(number: int) -> pl.Series:
    """Return a 128-bit operand, which Polars does not make of a Python int."""
    return pl.Series([number], dtype=pl.Int128)


def magnitude(numbers: pl.Series) -> Any:
    """Return the greatest absolute value."""
    least: Any = numbers.min() or 0
    greatest: Any = numbers.max() or 0
    return max(-least, greatest)


def within(numbers: pl.Series, least: int, greatest: int) -> pl.Series:
    """Return the integers that lie in the range, and NULL for the others."""
    low: Any = numbers.min()
    high: Any = numbers.max()
    if low is None or (least <= low and high <= greatest):
        return numbers
    low, high = (pl.Series([limit], dtype=numbers.dtype) for limit in (max(least, low), min(greatest, high)))
    return only_where((numbers >= low) & (numbers <= high), numbers)


def finite(numbers: pl.Series) -> pl.Series:
    return numbers if math.isfinite(numbers.sum()) else only_where(numbers.is_finite(), numbers)


def unscaled(numbers: pl.Series) -> pl.Series:
    """Return integers or decimals as 128-bit counts of their last digit."""
    return numbers.to_physical().cast(pl.Int128)


def from_unscaled(counts: pl.Series, target: DataType) -> pl.Series:
    return within(counts, *unscaled_range(target)).reinterpret(dtype=polars_type(target))


def quotient(dividend: pl.Series, divisor: pl.Series) -> pl.Series:
    """Divide integers toward zero; a zero divisor gives NULL."""
    least: Any = min(dividend.min() or 0, divisor.min() or 0)
    if least >= 0:
        return dividend // divisor
    return dividend.abs() // divisor.abs() * dividend.sign() * divisor.sign()


def nearest_quotient(dividend: pl.Series, divisor: pl.Series) -> pl.Series:
    """Divide 128-bit integers by positive ones, with ties to even."""
    floor = dividend // divisor
    rest = dividend - floor * divisor
    if not rest.max():
        return floor
    up = rest + (floor & wide(1)) > divisor - rest
    return floor + up.cast(pl.Int128)


def shifted(counts: pl.Series, places: int, limit: int = _WIDEST) -> pl.Series:
    """Multiply by a power of ten, leaving NULL beyond the limit."""
    bound = limit // 10**places
    counts = within(counts, -bound, bound)
    return counts * wide(10 ** min(places, MAX_PRECISION)) if places else counts


def divided(counts: pl.Series, divisors: pl.Series, scale: int, target: DataType) -> pl.Series:
    """Divide counts of the digit at `scale` by 128-bit integers, giving values of an integer or decimal type."""
    places = digits(target)[1] - scale
    counts, divisors = shifted(counts, max(places, 0)), shifted(divisors, max(-places, 0))
    if target.kind is Kind.CY:
        return from_unscaled(nearest_quotient(counts * divisors.sign(), divisors.abs()), target)
    return rescaled(quotient(counts, divisors), digits(target)[1], target)


def rescaled(counts: pl.Series, scale: int, target: DataType) -> pl.Series:
    """Make counts of the digit at `scale` into values of an integer or decimal type."""
    surplus = scale - digits(target)[1]
    if surplus > MAX_PRECISION:
        counts = counts * wide(0)
    elif surplus > 0:
        rounds = target.kind in INTEGERS or target.kind is Kind.CY
        counts = (nearest_quotient if rounds else quotient)(counts, wide(10**surplus))
    elif surplus < 0:
        counts = shifted(counts, -surplus)
    return counts.cast(polars_type(target), strict=False) if target.kind in INTEGERS else from_unscaled(counts, target)


def number_from_number(values: pl.Series, source: DataType, target: DataType) -> pl.Series:
    wanted = polars_type(target)
    if target.kind in FLOATS:
        if source.kind in DECIMALS and (source.scale > 22 or magnitude(unscaled(values)) > _EXACT_IN_A_DOUBLE):
            values = values.cast(pl.String)  # Dividing by the scale would round twice.
        return finite(values.cast(pl.Float64).cast(wanted, strict=False))
    if source.kind in FLOATS:
        if target.kind in INTEGERS:
            return values.round(0, mode="half_to_even").cast(wanted, strict=False)

        def by_text(rest: pl.Series) -> pl.Series:
            return number_from_text(rest.cast(pl.String), target, US_ENGLISH, False)

        if source.kind is Kind.R4 or digits(target)[1] > 15:
            return by_text(values)
        return _retried(_decimal_from_double(values, target), values, by_text)
    if source.kind in INTEGERS and target.kind in INTEGERS:
        return values.cast(wanted, strict=False)
    return rescaled(unscaled(values), digits(source)[1], target)


def _decimal_from_double(values: pl.Series, target: DataType) -> pl.Series:
    """Convert the doubles whose shortest decimal has the target's scale, or lies clear of a step in its last digit."""
    factor = 10.0 ** digits(target)[1]
    scaled = values * factor
    if not (size := magnitude(scaled)) < _SAFELY_SCALED:
        scaled, size = only_where(scaled.abs() < _SAFELY_SCALED, scaled), _SAFELY_SCALED
    nearest = scaled.round(0)
    distance, doubt = (scaled - nearest).abs(), size * 1e-15  # A few times the error of the product.
    if target.kind is Kind.CY:
        counts, sure = nearest, distance < 0.5 - doubt
    else:
        exact = nearest / repeated(factor, len(values)) == values
        counts, sure = nearest.zip_with(exact, scaled), exact | (distance > doubt)
    counts = only_where(sure, counts).cast(pl.Int64, strict=False)  # The cast cuts toward zero.
    return within(counts, *unscaled_range(target)).cast(pl.Int128).reinterpret(dtype=polars_type(target))


def number_from_text(text: pl.Series, target: DataType, locale_id: int, fast_parse: bool) -> pl.Series:
    if target.kind in INTEGERS and fast_parse:
        return _retried(_plain(text, target), text, lambda rest: _plain(rest.str.strip_chars(" \t"), target))
    locale = locale_of(locale_id)
    # Fixed-width fields are all padded, and should not each take the slower kernel.
    ends = (text[0], text[len(text) // 2]) if len(text) > FEW_ROWS else ()
    first = text.str.strip_chars(BLANKS) if any(end and end != end.strip(BLANKS) for end in ends) else text
    first = first if target.kind in INTEGERS else _with_point(first, locale)
    result = _plain(first, target)
    if not worth_a_kernel(result.null_count() - text.null_count(), len(text)):
        return result
    return _retried(result, text, lambda rest: _dressed(rest, target, locale), ~words(text, locale))


def words(text: pl.Series, locale: Locale) -> pl.Series:
    """Mark the texts that are empty or begin with a letter, as "n/a" does. None of them is a number."""
    found = ((text >= "A") & (text < "{")) | (text == "")
    return found & ~text.str.starts_with(locale.currency) if locale.currency[0].isalpha() else found


def _retried(
    result: pl.Series, text: pl.Series, kernel: Callable[[pl.Series], pl.Series], hopeful: pl.Series | None = None
) -> pl.Series:
    """Try a slower kernel on what is left."""
    rows = undecided_rows(result, [text], hopeful)
    return put(result, rows, kernel(text.gather(rows))) if worth_a_kernel(len(rows), len(text)) else result


def _with_point(text: pl.Series, locale: Locale) -> pl.Series:
    if locale.point == ".":
        return text
    pointed = text.str.contains(".", literal=True)
    return (only_where(~pointed, text) if pointed.any() else text).str.replace(locale.point, ".", literal=True)


def _plain(text: pl.Series, target: DataType) -> pl.Series:
    """Read a sign, digits, a point and an exponent."""
    if target.kind in INTEGERS:
        return text.cast(polars_type(target), strict=False)
    if target.kind in FLOATS:
        return finite(text.cast(pl.Float64, strict=False).cast(polars_type(target), strict=False))
    # Polars rounds where SSIS cuts, so read more decimals than the text has characters; then no carry can arise.
    scale = digits(target)[1]
    length = longest(text)
    spare = min(length, (MAX_PRECISION - scale + 1) // 2, MAX_PRECISION - scale)
    if length > spare:
        text = only_where(text.str.len_bytes() <= spare, text)
    return rescaled(
        text.cast(pl.Decimal(MAX_PRECISION, scale + spare), strict=False).to_physical(), scale + spare, target
    )


def _dressed(text: pl.Series, target: DataType, locale: Locale) -> pl.Series:
    """Read numbers with blanks around them, a currency sign, group separators, or many digits."""
    text = text.str.strip_chars(BLANKS)
    group, point = any_of(locale.groups), any_of(locale.point)
    if text.str.starts_with(locale.currency).any():
        text = text.str.strip_prefix(locale.currency)
    whole = rf"(?:[0-9]+|(?:[1-9]|[0-9]{{2,3}})(?:{group}[0-9]{{3}})+)"
    text = only_where(text.str.contains(rf"^[+-]?{whole}(?:{point}[0-9]*)?$"), text)
    if text.null_count() == len(text):
        return nulls(target, len(text))
    if text.str.contains(group).any():
        text = text.str.replace_all(group, "")
    text = _with_point(text, locale)
    if target.kind in FLOATS:
        return _plain(text, target)
    scale = digits(target)[1]
    if not text.str.contains(rf"\.[0-9]{{{scale}}}0*[1-9]").any():
        exact = text
    elif target.kind in INTEGERS or target.kind is Kind.CY:
        return (
            _plain(text, DataType(Kind.CY)) if target.kind is Kind.CY else text.cast(polars_type(target), strict=False)
        )
    else:
        exact = text.str.extract(rf"^[+-]?[0-9]+\.?[0-9]{{0,{scale}}}", 0)
    return rescaled(exact.cast(pl.Decimal(MAX_PRECISION, scale), strict=False).to_physical(), scale, target)
