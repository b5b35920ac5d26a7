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
    """Weigh the values that hold no control character."""
    text = _Joined(values)
    base, accents, case, skipped = levels(flags)
    ties = [
        pl.lit("") if level is accents and not text.others else text.weighed(level).str.strip_chars_end(PLAIN)
        for level in (accents, case, skipped)
    ]
    last = only_where(values.str.len_bytes() != values.str.len_chars(), values).fill_null("")
    parts = pl.concat_str(text.weighed(base), *ties, last, separator=LEVEL_SEPARATOR)
    return only_where(text.printable, pl.select(parts).to_series())


def letter_key(values: pl.Series) -> pl.Series:
    """Return the start of `sort_key`, which decides the order wherever it differs; NULL where it is not known."""
    text = _Joined(values)
    return only_where(text.printable, text.weighed(levels(0)[0]))


def _lines(values: pl.Series) -> bytes:
    joined: bytes = values.fill_null("").str.join("\n").cast(pl.Binary).item()
    return joined


class _Joined:
    """A column as one byte string, in which a table weighs all of ASCII at once."""

    def __init__(self, values: pl.Series) -> None:
        self.printable = values.is_not_null()
        self._bytes = _lines(values)
        rest = self._bytes.translate(None, bytes(_PRINTABLE))
        others = rest.translate(None, bytes(range(128)))
        if len(rest) - len(others) >= len(values):  # There are control characters besides those between the values.
            self.printable = ~values.str.contains(r"[\x00-\x1f\x7f]")
            self._bytes = _lines(only_where(self.printable, values))
        self.others = set(others.decode())

    def weighed(self, level: CharacterTable) -> pl.Series:
        table = bytes(ord(level[code] or "?") if code in _PRINTABLE else 0 for code in range(128))
        skipped = bytes(code for code in _PRINTABLE if not level[code])
        weights = pl.Series([self._bytes.translate(table + bytes(range(128, 256)), skipped)]).cast(pl.String)
        if self.others:
            weights = weights.str.replace_many({other: level[ord(other)] for other in self.others})
        return weights.str.split("\0").explode()
