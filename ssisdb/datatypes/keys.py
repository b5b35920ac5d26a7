"""Columns that Polars can compare, group and sort in place of the values, with the outcome that SSIS has."""

from typing import NamedTuple

import polars as pl

from ssisdb.datatypes.collation import (
    LEVEL_SEPARATOR,
    PLAIN,
    CharacterTable,
    ComparisonFlags,
    collation_key,
    fold,
    has_twin,
    levels,
)
from ssisdb.datatypes.columns import filled, only_where, to_ticks
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.rowwise import FEW_ROWS, put, settle
from ssisdb.datatypes.text_kernels import longest
from ssisdb.datatypes.types import DataType, Kind

_TEXT = DataType(Kind.WSTR)
_PRINTABLE = range(0x20, 0x7F)
_CHANGING = ~ComparisonFlags.PUNCTUATION_AS_SYMBOLS.value
_LEADING = 128  # So many weights nearly always decide, and weighing is most of the cost of ordering long texts.
_LEADING_CHARACTERS = 160  # Hyphens and apostrophes have no weight among them.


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


class TextKey(NamedTuple):
    """Orders texts. Their letters decide wherever they differ; accents, case and hyphens are weighed only for ties."""

    texts: pl.Series  # an `equality_key`
    letters: pl.Series  # its `letter_key`
    flags: int = 0

    def sortable(self) -> pl.Series:
        """Return a column that Polars sorts in the order of Windows."""
        kinds = self.letters.n_unique()
        if kinds == len(self.texts) or kinds == self.texts.n_unique():
            return self.letters
        firsts = self.texts.arg_unique()
        tied = self.texts.gather(firsts.filter(self.letters.gather(firsts).is_duplicated()))
        # A whole key begins with the letters, so it keeps its place among the others.
        return self.texts.replace_strict(tied, _whole_keys(tied, self.flags), default=self.letters)

    def less(self, other: "TextKey") -> pl.Series:
        """Compare row by row. Either side may be a single text."""
        result = self.letters < other.letters
        tied = ((self.letters == other.letters) & (self.texts != other.texts)).arg_true()
        if tied.is_empty():
            return result
        low, high = (side.texts.gather(tied) if len(side.texts) > 1 else side.texts for side in (self, other))
        return put(result, tied, _whole_keys(low, self.flags) < _whole_keys(high, self.flags))


def letter_key(values: pl.Series, flags: int = 0) -> pl.Series:
    """Return the leading weights of the base characters."""
    base, letters = levels(flags)[0], None
    if len(values) > FEW_ROWS:
        starts = values.str.head(_LEADING_CHARACTERS) if longest(values) > _LEADING_CHARACTERS else values
        text = _Joined(starts)
        letters = only_where(text.printable, text.weighed(base))
        if starts is not values:
            whole = starts.str.len_bytes() == values.str.len_bytes()
            letters = only_where(whole | (letters.str.len_chars() >= _LEADING), letters)
        letters = letters.str.head(_LEADING) if longest(letters) > _LEADING else letters
    return settle(letters, _TEXT, [(values, _TEXT)], lambda text: (text.translate(base)[:_LEADING], None))[0]


def _whole_keys(values: pl.Series, flags: int) -> pl.Series:
    flags &= ComparisonFlags.PUNCTUATION_AS_SYMBOLS
    keys = _printable_keys(values, flags) if len(values) > FEW_ROWS else None
    return settle(keys, _TEXT, [(values, _TEXT)], lambda text: (collation_key(text, flags), None))[0]


def _printable_keys(values: pl.Series, flags: int) -> pl.Series:
    """Weigh the values that hold no control character."""
    text = _Joined(values)
    base, *finer = levels(flags)
    ties = [pl.lit("") if text.is_plain(level) else text.weighed(level).str.strip_chars_end(PLAIN) for level in finer]
    twinned = [other for other in text.others if has_twin(other)]
    last = only_where(values.str.contains_any(twinned), values).fill_null("") if twinned else pl.lit("")
    parts = pl.concat_str(text.weighed(base), *ties, last, separator=LEVEL_SEPARATOR)
    return only_where(text.printable, pl.select(parts).to_series())


def _lines(values: pl.Series) -> bytes:
    joined: bytes = filled(values, "").str.join("\n").cast(pl.Binary).item()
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

    def is_plain(self, level: CharacterTable) -> bool:
        """Whether every character has the lowest weight of a level that breaks ties."""
        heavy = (code in self._bytes for code in _PRINTABLE if level[code].strip(PLAIN))
        return not any(heavy) and not any(level[ord(other)].strip(PLAIN) for other in self.others)

    def weighed(self, level: CharacterTable) -> pl.Series:
        table = bytes(ord(level[code] or "?") if code in _PRINTABLE else 0 for code in range(128))
        skipped = bytes(code for code in _PRINTABLE if not level[code])
        weights = pl.Series([self._bytes.translate(table + bytes(range(128, 256)), skipped)]).cast(pl.String)
        if changed := {other: level[ord(other)] for other in self.others if level[ord(other)] != other}:
            weights = weights.str.replace_many(changed)
        return weights.str.split("\0").explode()
