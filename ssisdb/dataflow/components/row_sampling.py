"""Row Sampling: selects an exact number of rows, each with the same chance."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ssisdb import spool
from ssisdb.dataflow.carried import Carrier, referenced
from ssisdb.dataflow.component import Component
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError
from ssisdb.spool import SpillFile, Spool


class RowSampling(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        if self._size() < 0:
            yield SsisError(f"SamplingValue is a number of rows, so it cannot be {self._size()}.")
        for output in self.outputs:
            self._copies(output)

    def start(self) -> None:
        self._file = SpillFile(self.flow.cancellation)
        self._held = Spool(self._file, spool.MEMORY_BYTES)
        self._rows = 0

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self._held.push(batch)
        self._rows += batch.height

    def finish(self) -> None:
        random = np.random.default_rng(abs(self.properties.integer("SamplingSeed")) or None)
        chosen = np.sort(random.choice(self._rows, min(self._size(), self._rows), replace=False))
        first, carriers = 0, [Carrier(self._copies(output)) for output in self.outputs]
        for batch in self._held.drain():
            selected = np.zeros(batch.height, dtype=bool)
            start, stop = chosen.searchsorted([first, first + batch.height])
            selected[chosen[start:stop] - first] = True
            first += batch.height
            for output, carrier in zip(self.outputs, carriers, strict=True):
                rows = batch.filter(pl.Series(selected == output.properties.flag("Selected")))
                self.send(carrier(rows), output)

    def close(self) -> None:
        self._file.close()

    def _size(self) -> int:
        return self.properties.integer("SamplingValue", 1000)

    def _copies(self, output: Port) -> list[tuple[Column, Column]]:
        return [(referenced(column, "InputColumnLineageID", self.input.columns), column) for column in output.columns]
