"""Writes whole columns of numbers as text. A kernel leaves NULL where it cannot vouch for the result."""

import polars as pl

from ssisdb.datatypes.columns import only_where
from ssisdb.datatypes.families import FLOATS, INTEGERS, MAX_PRECISION, digits
from ssisdb.datatypes.formatting import SIGNIFICANT_DIGITS
from ssisdb.datatypes.locales import locale_of
from ssisdb.datatypes.number_kernels import finite, magnitude, within
from ssisdb.datatypes.rowwise import put, undecided_rows
from ssisdb.datatypes.types import DataType, Kind

_MANY_FRACTIONS = 500  # Fewer are written faster one by one.
_MOST_PLACES = 22  # A double holds no higher power of ten exactly.
_POWERS_OF_TEN = pl.Series([10**power for power in range(_MOST_PLACES + 1)], dtype=pl.Int128)


def number_text(values: pl.Series, source: DataType, locale_id: int) -> pl.Series:
    if source.kind in INTEGERS:
        return values.cast(pl.String)
    if source.kind in FLOATS:
        text = _float_text(values.cast(pl.Float64), SIGNIFICANT_DIGITS[source.kind])
    else:
        text = values.cast(pl.String)
        if source.kind is Kind.NUMERIC and source.scale:
            text = text.str.strip_prefix("0")
            if text.str.starts_with("-0").any():
                text = text.str.replace("-0.", "-.", literal=True)
        elif digits(source)[1]:
            text = text.str.strip_chars_end("0").str.strip_suffix(".")
    point = locale_of(locale_id).point
    return text if point == "." else text.str.replace(".", point, literal=True)


def _float_text(values: pl.Series, significant: int) -> pl.Series:
    whole = (values == values.floor()) & (values.abs() < 10.0**significant)
    text = only_where(whole, values).cast(pl.Int64).cast(pl.String)
    rows = undecided_rows(text, [values])
    return put(text, rows, _fraction_text(values.gather(rows), significant)) if len(rows) > _MANY_FRACTIONS else text


def _fraction_text(values: pl.Series, significant: int) -> pl.Series:
    """So many digits tell any fraction from a whole number, so a decimal always follows the point."""
    exponent = finite(values).abs().log10().floor().cast(pl.Int64, strict=False)
    places = within(significant - 1 - exponent, 1, _MOST_PLACES)
    figures = _nearest_product(values, _POWERS_OF_TEN.cast(pl.Float64).gather(places))
    # Next to a power of ten, the logarithm may be one off.
    figures = only_where(within(figures.abs(), 10 ** (significant - 1) + 1, 10**significant - 1).is_not_null(), figures)
    scale = max(magnitude(places), 1)
    text = _decimal_text(figures.cast(pl.Int128) * _POWERS_OF_TEN.gather(scale - places), scale)
    small = (exponent < -1).arg_true()
    scientific = small.filter(text.gather(small).str.strip_prefix("-").str.len_bytes() > len("0.") + significant)
    if scientific.is_empty():
        return text
    mantissa = _decimal_text(figures.gather(scientific).cast(pl.Int128), significant - 1)
    return put(text, scientific, mantissa.str.strip_suffix(".") + "E" + exponent.gather(scientific).cast(pl.String))


def _decimal_text(counts: pl.Series, scale: int) -> pl.Series:
    return counts.reinterpret(dtype=pl.Decimal(MAX_PRECISION, scale)).cast(pl.String).str.strip_chars_end("0")


def _nearest_product(first: pl.Series, second: pl.Series) -> pl.Series:
    """Round the exact product of doubles to an integer, by Dekker's method; NULL at a tie."""
    product = first * second
    (high, low), (other_high, other_low) = _halves(first), _halves(second)
    error = high * other_high - product + high * other_low + low * other_high + low * other_low
    whole = product.floor()
    rest = product - whole + error
    nearest = rest.round(0)
    return only_where((rest - nearest).abs() != 0.5, whole.cast(pl.Int64) + nearest.cast(pl.Int64))


def _halves(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Split doubles into parts of 26 bits, whose products are exact."""
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high
