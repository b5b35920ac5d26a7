"""Columns that Polars can compare, group and sort in place of the values, with the outcome that SSIS has."""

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


def sort_key(values: pl.Series, data_type: DataType, flags: int = 0) -> pl.Series:
    """Return a column that is equal where `equality_key` is, and that `sortable` and `less` order as SSIS does.

    A long text has a rough key: its leading weights, and then the text itself.
    """
    values = equality_key(values, data_type, flags)
    if data_type.kind not in TEXTS:
        return values
    if longest(values) <= _LEADING_CHARACTERS:
        keys = _whole_keys(values, flags)
    else:
        letters = letter_key(values, flags)
        letters = only_where(letters.str.len_chars() == _LEADING, letters)
        keys = _whole_keys(only_where(letters.is_null(), values), flags).fill_null(letters)
    if longest(keys) < _LEADING:
        return keys
    leading = keys.str.head(_LEADING)
    return (leading + values).zip_with(_is_rough(leading), keys)


def sortable(keys: pl.Series, flags: int) -> pl.Series:
    """Return sort keys that Polars orders rightly among themselves."""
    if keys.dtype != pl.String or longest(keys) <= _LEADING:
        return keys
    leading = keys.str.head(_LEADING)
    tied = keys.filter(_is_rough(leading) & leading.is_duplicated()).unique()
    tied = tied.filter(tied.str.head(_LEADING).is_duplicated())
    return keys.replace(tied, _refined(tied, flags)) if len(tied) else keys


def less(low: pl.Series, high: pl.Series, flags: int) -> pl.Series:
    """Compare sort keys, of which either may be a single one."""
    result = low < high
    if low.dtype != pl.String or min(longest(low), longest(high)) <= _LEADING:
        return result
    leading = low.str.head(_LEADING)
    tied = (_is_rough(leading) & (leading == high.str.head(_LEADING)) & (low != high)).arg_true()
    if tied.is_empty():
        return result
    low, high = (_refined(keys.gather(tied) if len(keys) > 1 else keys, flags) for keys in (low, high))
    return put(result, tied, low < high)


def _is_rough(leading: pl.Series) -> pl.Series:
    return ~leading.str.contains(LEVEL_SEPARATOR, literal=True)


def _refined(rough: pl.Series, flags: int) -> pl.Series:
    return _whole_keys(rough.str.slice(_LEADING), flags)


def _whole_keys(values: pl.Series, flags: int) -> pl.Series:
    flags &= ComparisonFlags.PUNCTUATION_AS_SYMBOLS
    keys = _printable_keys(values, flags) if len(values) > FEW_ROWS else None
    return settle(keys, _TEXT, [(values, _TEXT)], lambda text: (collation_key(text, flags), None))[0].alias(values.name)


def _printable_keys(values: pl.Series, flags: int) -> pl.Series:
    """Weigh the values that hold no control character."""
    text = _Joined(values)
    base, *finer = levels(flags)
    ties = [pl.lit("") if text.is_plain(level) else text.weighed(level).str.strip_chars_end(PLAIN) for level in finer]
    twinned = [other for other in text.others if has_twin(other)]
    last = only_where(values.str.contains_any(twinned), values).fill_null("") if twinned else pl.lit("")
    parts = pl.concat_str(text.weighed(base), *ties, last, separator=LEVEL_SEPARATOR)
    return only_where(text.printable, pl.select(parts).to_series())


def letter_key(values: pl.Series, flags: int = 0) -> pl.Series:
    """Return the leading weights, which decide the order wherever they differ; NULL where they are not known."""
    starts = values.str.head(_LEADING_CHARACTERS) if longest(values) > _LEADING_CHARACTERS else values
    text = _Joined(starts)
    letters = only_where(text.printable, text.weighed(levels(flags)[0]))
    if starts is not values:
        letters = only_where((letters.str.len_chars() >= _LEADING) | (starts == values), letters)
    return letters.str.head(_LEADING) if longest(letters) > _LEADING else letters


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
        if self.others:
            weights = weights.str.replace_many({other: level[ord(other)] for other in self.others})
        return weights.str.split("\0").explode()
