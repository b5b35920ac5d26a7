"""Orders rows as SSIS does, and reads several sorted streams in step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import polars as pl

from ssisdb.dataflow.batch import key, rows_at
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.keys import TextKey, equality_key, letter_key
from ssisdb.dtsx.pipeline import Column
from ssisdb.spool import Spool


@dataclass(frozen=True, slots=True)
class SortKey:
    column: Column
    descending: bool
    flags: int

    @property
    def is_text(self) -> bool:
        return self.column.type.kind in TEXTS


class Order:
    """An order of rows. It works on frames that carry its key columns, called `names`; NULL is lowest."""

    def __init__(self, keys: Sequence[SortKey]) -> None:
        self.keys = keys
        self.named = {f"key {number}": sort for number, sort in enumerate(keys)}
        self.names = [*self.named, *(_letters(name) for name, sort in self.named.items() if sort.is_text)]
        self._descending = [sort.descending for sort in keys]

    def key_columns(self, batch: pl.DataFrame) -> list[pl.Series]:
        columns = []
        for name, sort in self.named.items():
            values = equality_key(batch[key(sort.column)], sort.column.type, sort.flags)
            columns.append(values.to_physical().alias(name))
            if sort.is_text:
                columns.append(letter_key(values, sort.flags).alias(_letters(name)))
        return columns

    def sort(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Sort, keeping ties in their order."""
        keys = {
            name: self._text_key(frame, name).sortable() if sort.is_text else frame[name]
            for name, sort in self.named.items()
        }
        places = pl.arg_sort_by(
            list(keys), descending=self._descending, nulls_last=self._descending, maintain_order=True
        )
        return rows_at(frame, pl.DataFrame(keys).select(places).to_series())

    def before(self, first: pl.DataFrame, second: pl.DataFrame) -> pl.Series:
        """Say for each row whether `first` comes strictly before `second`. Either may be a single row."""
        result = None
        for name, sort in reversed(self.named.items()):
            lows, highs = (second, first) if sort.descending else (first, second)
            low, high = lows[name], highs[name]
            lower = self._text_key(lows, name).less(self._text_key(highs, name)) if sort.is_text else low < high
            if lower.has_nulls():
                lower = lower.fill_null(False) | (low.is_null() & high.is_not_null())
            result = lower if result is None else lower | (low.eq_missing(high) & result)
        assert result is not None
        return result

    def _text_key(self, frame: pl.DataFrame, name: str) -> TextKey:
        return TextKey(frame[name], frame[_letters(name)], self.named[name].flags)


def _letters(name: str) -> str:
    return f"letters of {name}"


class Stream:
    """Sorted rows that wait their turn: `head` in memory, and the rest in a spool."""

    def __init__(self, empty: pl.DataFrame, spool: Spool, *, ended: bool = False) -> None:
        self.head = empty
        self.spool = spool
        self.ended = ended  # nothing more will be pushed
        self._low_water = 1
        self._empty = empty
        self._ends: tuple[pl.DataFrame, pl.DataFrame] | None = None

    def ends(self, order: Order) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the keys of the head's first and last row."""
        if self._ends is None:
            keys = self.head[order.names]
            self._ends = keys.head(1), keys.tail(1)
        return self._ends

    def top_up(self) -> None:
        if self.head.height < self._low_water and self.spool:
            self.extend()

    def extend(self) -> None:
        more = self.spool.pop()
        self._low_water = more.height // 2 + 1
        self.head, self._ends = pl.concat([self.head, more]) if self.head.height else more, None

    def take(self, count: int) -> pl.DataFrame:
        if not count:
            return self._empty
        taken, self.head, self._ends = self.head.head(count), self.head.slice(count), None
        return taken


def in_step(streams: Sequence[Stream], order: Order, *, whole_keys: bool = False) -> Iterator[list[pl.DataFrame]]:
    """Yield a piece of each stream, for as long as it is certain that no row still to come belongs before them.

    Ties go to the earlier stream. With `whole_keys`, all rows of one key come in one step.
    """
    while True:
        for stream in streams:
            stream.top_up()
        unfinished = [stream for stream in streams if stream.spool or not stream.ended]
        if not unfinished:
            if any(stream.head.height for stream in streams):
                yield [stream.take(stream.head.height) for stream in streams]
            return
        if any(stream.head.is_empty() for stream in unfinished):
            return
        lasts = pl.concat(stream.ends(order)[1] for stream in unfinished)
        bound = order.sort(lasts.with_row_index()).head(1)
        bounding = unfinished[bound["index"][0]]
        with_ties = 0 if whole_keys else streams.index(bounding) + 1
        # Where the input was nearly in order, most of a sort's many runs start beyond the bound.
        filled = [number for number, stream in enumerate(streams) if stream.head.height]
        beyond = order.before(bound, pl.concat(streams[number].ends(order)[0] for number in filled))
        counts = [0] * len(streams)
        for number in compress(filled, ~beyond):
            counts[number] = _count(streams[number].head, bound, order, number < with_ties)
        if any(counts):
            yield [stream.take(count) for stream, count in zip(streams, counts, strict=True)]
        elif bounding.spool:
            bounding.extend()
        else:
            return


def _count(rows: pl.DataFrame, bound: pl.DataFrame, order: Order, with_ties: bool) -> int:
    if with_ties:
        return rows.height - int(order.before(bound, rows).sum())
    return int(order.before(rows, bound).sum())
