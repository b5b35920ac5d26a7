"""Gathers rows by key, on disk where the groups outgrow memory."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from ssisdb import spool
from ssisdb.spool import SpillFile, Spool, size_of

_PARTITIONS = 32
_MAX_LEVEL = 4  # a million partitions


class Groups:
    """`combine` makes one row of several that have the same keys. It is used only to save room."""

    def __init__(
        self, keys: Sequence[str], combine: Callable[[pl.DataFrame], pl.DataFrame], file: SpillFile, level: int = 0
    ) -> None:
        self._keys = keys
        self._combine = combine
        self._file = file
        self._level = level
        self._held: list[pl.DataFrame] = []
        self._held_bytes = 0
        self._partitions: list[Spool] = []

    def add(self, partial: pl.DataFrame) -> None:
        self._held.append(partial)
        self._held_bytes += size_of(partial)
        if self._held_bytes < spool.MEMORY_BYTES and len(self._held) < 1000:
            return
        if self._partitions:
            self._spill(self._taken())
            return
        combined = self._combine(self._taken())
        if size_of(combined) < spool.MEMORY_BYTES // 2 or combined.height == 1 or self._level == _MAX_LEVEL:
            self._held, self._held_bytes = [combined], size_of(combined)
        else:
            self._spill(combined)

    def parts(self) -> Iterator[pl.DataFrame]:
        """Yield frames such that all rows of a key are in one."""
        if self._held and not self._partitions:
            yield self._taken()
        elif self._held:
            self._spill(self._taken())
        for partition in self._partitions:
            groups = Groups(self._keys, self._combine, self._file, self._level + 1)
            for partial in partition.drain():
                groups.add(partial)
            yield from groups.parts()

    def _taken(self) -> pl.DataFrame:
        held, self._held, self._held_bytes = self._held, [], 0
        return pl.concat(held)

    def _spill(self, partial: pl.DataFrame) -> None:
        self._partitions = self._partitions or [Spool(self._file) for _ in range(_PARTITIONS)]
        numbers = partial[list(self._keys)].hash_rows(seed=self._level + 1) // 2**32 % _PARTITIONS
        parts = partial.with_columns(partition=numbers).partition_by("partition", include_key=False, as_dict=True)
        for (number,), part in parts.items():
            self._partitions[number].push(part)


def grouped(frame: pl.DataFrame, keys: Sequence[str], aggregates: Sequence[pl.Expr]) -> pl.DataFrame:
    """Aggregate by the keys in order of first appearance, or into one row if there are none."""
    return frame.group_by(keys, maintain_order=True).agg(aggregates) if keys else frame.select(aggregates)
