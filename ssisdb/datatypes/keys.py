"""Columns that Polars can compare, group and sort in place of the values, with the outcome that SSIS has."""

import polars as pl

from ssisdb.datatypes.collation import (
    LEVEL_SEPARATOR,
    PLAIN,
    CharacterTable,
    ComparisonFlags,
    collation_key,
    fold,
    levels,
)
from ssisdb.datatypes.columns import only_where, to_ticks
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.rowwise import FEW_ROWS, settle
from ssisdb.datatypes.types import DataType, Kind

_TEXT = DataType(Kind.WSTR)
_PRINTABLE = range(0x20, 0x7F)
_CHANGING = ~ComparisonFlags.PUNCTUATION_AS_SYMBOLS.value


def equality_key(values: pl.Series, data_type: DataType, flags: int = 0) -> pl.Series:
    """Return a column whose values are equal just where SSIS finds the given ones equal."""
    if data_type.kind is Kind.DBTIMESTAMPOFFSET:
        return to_ticks(values, data_type).alias(values.name)
    if data_type.kind not in TEXTS or not flags & _CHANGING:
        return values
    folded = only_where(values.str.len_bytes() == values.str.len_chars(), values)
    if flags & ComparisonFlags.IGNORE_CASE:
        folded = folded.str.to_lowercase()
    if flags & ComparisonFlags.IGNORE_SYMBOLS:
        folded = folded.str.replace_all("[^0-9A-Za-z]", "")
    return settle(folded, _TEXT, [(values, _TEXT)], lambda text: (fold(text, flags), None))[0].alias(values.name)


def sort_key(values: pl.Series, data_type: DataType, flags: int = 0) -> pl.Series:
    """Return a column that Polars orders as SSIS orders the given one, and that is equal where `equality_key` is."""
    values = equality_key(values, data_type, flags)
    if data_type.kind not in TEXTS:
        return values
    flags &= ComparisonFlags.PUNCTUATION_AS_SYMBOLS
    keys = _printable_keys(values, flags) if len(values) > FEW_ROWS else None
    return settle(keys, _TEXT, [(values, _TEXT)], lambda text: (collation_key(text, flags), None))[0].alias(values.name)


def _printable_keys(values: pl.Series, flags: int) -> pl.Series:
    """Weigh the values that are printable ASCII, all in one byte string."""
    printable = ~values.str.contains("[^ -~]")
    joined: bytes = only_where(printable, values).fill_null("").str.join("\n").cast(pl.Binary).item()

    def weighed(level: CharacterTable) -> pl.Series:
        table = bytes(ord(level[code] or "?") if code in _PRINTABLE else 0 for code in range(256))
        weights = joined.translate(table, bytes(code for code in _PRINTABLE if not level[code]))
        return pl.Series([weights.decode()]).str.split("\0").explode()

    base, _, case, skipped = levels(flags)
    ties = (weighed(level).str.strip_chars_end(PLAIN) for level in (case, skipped))
    parts: list[pl.Series | pl.Expr] = [weighed(base), pl.lit(""), *ties, pl.lit("")]
    return only_where(printable, pl.select(pl.concat_str(parts, separator=LEVEL_SEPARATOR)).to_series())
