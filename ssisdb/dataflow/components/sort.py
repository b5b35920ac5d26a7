"""Sort: in memory if the rows fit, and otherwise as sorted runs on disk that are then merged."""

from collections.abc import Iterator

import polars as pl

from ssisdb import spool
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import Carrier, referenced
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.ordering import Order, SortKey, Stream, in_step
from ssisdb.datatypes.families import BLOBS
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError
from ssisdb.spool import SpillFile, Spool, size_of

# The merge holds a piece or two of every run, and each piece costs time in every column. So only the later runs of a
# large sort are cut small.
_PIECES_ADDED_EACH_RUN, _MOST_PIECES = 4, 64


class Sort(Component):
    def check(self) -> Iterator[SsisError]:
        self._copies()
        if not self._keys():
            yield SsisError("No column is chosen to sort by.", 0xC0208297)
        for sort in self._keys():
            if sort.column.type.kind in BLOBS:
                yield SsisError(f'The column "{sort.column.name}" is a BLOB, which cannot be a sort key.')

    def start(self) -> None:
        self._file = SpillFile(self.flow.cancellation)
        self._order = Order(self._keys())
        wanted = [pair for pair in self._copies() if key(pair[1]) in self.flow.wanted(self.output)]
        # A text that is its own key is held once.
        twins = {key(sort.column): name for name, sort in self._order.named.items() if sort.is_text and not sort.flags}
        self._kept = [
            *dict.fromkeys(key(source) for source, _ in wanted if key(source) not in twins),
            *self._order.names,
        ]
        self._carrier = Carrier(wanted, twins)
        self._distinct = self.properties.flag("EliminateDuplicates")
        self._held: list[pl.DataFrame] = []
        self._held_bytes = 0
        self._runs: list[Stream] = []

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        rows = batch.hstack(self._order.key_columns(batch))[self._kept]
        self._held.append(rows)
        self._held_bytes += size_of(rows)
        if self._held_bytes > spool.MEMORY_BYTES:
            self._add_run(Spool(self._file))

    def finish(self) -> None:
        if not self._runs:
            if self._held:
                self.send(self._carrier(self._sorted_held()))
            return
        if self._held:
            self._add_run(Spool(self._file, 2 * spool.MEMORY_BYTES))  # The last stays in memory.
        last = None
        for pieces in in_step(self._runs, self._order):
            rows = self._sorted([piece for piece in pieces if piece.height])
            if self._distinct and last is not None and not self._order.before(last, rows.head(1))[0]:
                rows = rows.slice(1)
            last = rows.tail(1) if rows.height else last
            self.send(self._carrier(rows))

    def close(self) -> None:
        self._file.close()

    def _sorted(self, pieces: list[pl.DataFrame]) -> pl.DataFrame:
        rows = pl.concat(pieces)
        if self._distinct:
            rows = rows.unique(self._order.names, keep="first")
        return self._order.sort(rows)

    def _sorted_held(self) -> pl.DataFrame:
        held, self._held, self._held_bytes = self._held, [], 0
        return self._sorted(held)

    def _add_run(self, run: Spool) -> None:
        rows = self._sorted_held()
        pieces = min(_PIECES_ADDED_EACH_RUN * (len(self._runs) + 1), _MOST_PIECES)
        for piece in rows.iter_slices(rows.height // pieces + 2):
            run.push(piece)
        self._runs.append(Stream(pl.DataFrame(schema=rows.schema), run, ended=True))

    def _keys(self) -> list[SortKey]:
        positions = [(column.properties.integer("NewSortKeyPosition"), column) for column in self.input.columns]
        return [
            SortKey(column, position < 0, column.properties.integer("NewComparisonFlags"))
            for position, column in sorted(positions, key=lambda pair: abs(pair[0]))
            if position
        ]

    def _copies(self) -> list[tuple[Column, Column]]:
        inputs, outputs = self.input.columns, self.output.columns
        return self.flow.kept("copies", lambda: [(referenced(copy, "SortColumnId", inputs), copy) for copy in outputs])
