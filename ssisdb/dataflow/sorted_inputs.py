"""What Merge and Merge Join share: two inputs that must be sorted alike, and are checked to be."""

from collections.abc import Iterator

import polars as pl

from ssisdb import spool
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.ordering import Order, SortKey, Stream, in_step
from ssisdb.datatypes.columns import nulls, polars_type, to_python
from ssisdb.datatypes.families import DECIMALS, digits
from ssisdb.datatypes.names import describe
from ssisdb.datatypes.types import DataType
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError
from ssisdb.expressions.errors import shown
from ssisdb.spool import SpillFile, Spool

NOT_SORTED = 0xC020829A


class SortedInputs(Component):
    whole_keys = False  # `combine` needs all rows of a key at once

    def key_count(self) -> int:
        """Say how many of the inputs' sort keys count."""
        return min(len(_sort_keys(input)) for input in self.definition.inputs)

    def combine(self, order: Order, first: pl.DataFrame, second: pl.DataFrame) -> None:
        """Send the result for one stretch of both inputs, whose frames carry the order's key columns."""
        raise NotImplementedError

    def check(self) -> Iterator[SsisError]:
        if len(self.definition.inputs) != 2:
            raise SsisError("Both inputs must be connected.", NOT_SORTED)
        count = max(self.key_count(), 1)
        for input in self.definition.inputs:
            if len(_sort_keys(input)) < count:
                raise SsisError(
                    f'The input "{input.name}" is not marked as sorted on {count} column(s). Put a Sort before it, '
                    "or set IsSorted and SortKeyPosition on the output that feeds it.",
                    NOT_SORTED,
                )
        first, second = (_sort_keys(input)[:count] for input in self.definition.inputs)
        for one, other in zip(first, second, strict=True):
            names = f'The sort keys "{one.column.name}" and "{other.column.name}"'
            if _stored(one.column.type) != _stored(other.column.type):
                types = f"{describe(one.column.type)} and {describe(other.column.type)}"
                yield SsisError(f"{names} must be of one type, but are {types}.", NOT_SORTED)
            elif (one.descending, one.flags) != (other.descending, other.flags):
                yield SsisError(f"{names} must have the same direction and comparison flags.", NOT_SORTED)

    def start(self) -> None:
        self._file = SpillFile(self.flow.cancellation)
        self._orders = {input.id: Order(_sort_keys(input)[: self.key_count()]) for input in self.definition.inputs}
        self._streams: dict[int, Stream] = {}
        self._last: dict[int, pl.DataFrame] = {}
        for input in self.definition.inputs:
            empty = pl.DataFrame({key(column): nulls(column.type, 0) for column in input.columns})
            empty, order = self._keyed(input, empty), self._orders[input.id]
            self._last[input.id] = empty[[*order.names, *(key(sort.column) for sort in order.keys)]]
            self._streams[input.id] = Stream(empty, Spool(self._file, spool.MEMORY_BYTES // 2))

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        rows = self._keyed(input, batch)
        self._check_order(input, rows)
        self._streams[input.id].spool.push(rows)
        self._advance()

    def end(self, input: Port) -> None:
        self._streams[input.id].ended = True
        self._advance()

    def close(self) -> None:
        self._file.close()

    def _keyed(self, input: Port, batch: pl.DataFrame) -> pl.DataFrame:
        return batch[[key(column) for column in input.columns]].hstack(self._orders[input.id].key_columns(batch))

    def _advance(self) -> None:
        order = self._orders[self.input.id]
        for first, second in in_step(list(self._streams.values()), order, whole_keys=self.whole_keys):
            self.combine(order, first, second)

    def _check_order(self, input: Port, rows: pl.DataFrame) -> None:
        order, earlier = self._orders[input.id], self._last[input.id]
        rows = rows[earlier.columns]
        joined = pl.concat([earlier, rows])
        self._last[input.id] = rows.tail(1)
        wrong = order.before(joined.slice(1), joined.head(joined.height - 1)).arg_true()
        if wrong.is_empty():
            return
        pair = joined.slice(wrong[0], 2)
        values = [to_python(pair[key(sort.column)], sort.column.type) for sort in order.keys]
        before, after = (", ".join("NULL" if v[at] is None else shown(v[at]) for v in values) for at in (0, 1))
        row = self.flow.rows_before + wrong[0] + 2 - earlier.height
        names = ", ".join(f'"{sort.column.name}"' for sort in order.keys)
        raise SsisError(
            f'The input "{input.name}" is not sorted by {names}: row {row} has {after} after {before}. '
            "Put a Sort before it; an ORDER BY under a SQL collation may order strings differently.",
            NOT_SORTED,
        )


def _sort_keys(input: Port) -> list[SortKey]:
    """Return the keys that the input claims to be sorted by, as far as it has them all."""
    columns = {abs(column.sort_key_position): column for column in input.columns}
    keys: list[SortKey] = []
    while column := columns.get(len(keys) + 1):
        keys.append(SortKey(column, column.sort_key_position < 0, column.comparison_flags))
    return keys


def _stored(data_type: DataType) -> object:
    return digits(data_type)[1] if data_type.kind in DECIMALS else polars_type(data_type)
