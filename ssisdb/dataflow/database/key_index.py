"""Finds rows of a reference set by key, without building a hash table again for each batch."""

from collections.abc import Sequence

import polars as pl

from ssisdb.datatypes.columns import nulls_of

_DENSE_SLOTS = 1 << 20  # or four for each key, if that is more
_JOINED_ROWS = 200_000  # Up to here, a join's new hash table costs less than a binary search.


class KeyIndex:
    """The first row of each key wins. NULL matches NULL."""

    def __init__(self, keys: Sequence[pl.Series]) -> None:
        frame = _frame(keys)
        self._names = frame.columns
        self._rows = frame.with_row_index("row").unique(self._names, keep="first", maintain_order=True)
        self.has_duplicates = self._rows.height < frame.height
        self._slots: pl.Series | None = None
        self._hashes: pl.Series | None = None
        only = self._rows[self._names[0]]
        if (
            len(keys) == 1
            and only.dtype.is_integer()
            and only.dtype != pl.UInt64
            and len(only)
            and not only.has_nulls()
        ):
            self._least, greatest = only.to_frame().select(a=pl.first().min(), b=pl.first().max()).row(0)
            if greatest - self._least < max(_DENSE_SLOTS, 4 * len(only)):
                slots = nulls_of(pl.UInt32, greatest - self._least + 1)
                self._slots = slots.scatter(only.cast(pl.Int64) - self._least, self._rows["row"])
                self._greatest = greatest
                return
        if self._rows.height > _JOINED_ROWS:
            hashes = self._rows[self._names].hash_rows()
            if hashes.n_unique() == len(hashes):
                order = hashes.arg_sort()
                self._rows, self._hashes = self._rows[order], hashes.gather(order).set_sorted()

    def find(self, keys: Sequence[pl.Series]) -> pl.Series:
        """Return each key's row, or NULL."""
        wanted = _frame(keys)
        if self._slots is not None:
            number = pl.first().cast(pl.Int64)
            inside = pl.when(number.is_between(self._least, self._greatest)).then(number - self._least)
            return self._slots.gather(wanted.select(inside).to_series())
        if self._hashes is None:
            return wanted.join(self._rows, self._names, "left", nulls_equal=True, maintain_order="left")["row"]
        near = self._rows[self._hashes.search_sorted(wanted.hash_rows(), "left").clip(0, len(self._hashes) - 1)]
        same = pl.all_horizontal(pl.col(name).eq_missing(wanted[name]) for name in self._names)
        return near.select(pl.when(same).then("row")).to_series()


def _frame(keys: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(number): key for number, key in enumerate(keys)})
