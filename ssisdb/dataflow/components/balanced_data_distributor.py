"""Balanced Data Distributor: the connected outputs take turns, a buffer at a time."""

from itertools import cycle

import polars as pl

from ssisdb.dataflow.component import Component
from ssisdb.dtsx.pipeline import Port

_BUFFER_ROWS = 10_000  # SSIS's buffer, so that the same number of rows is enough to reach every output


class BalancedDataDistributor(Component):
    keeps_rows = True

    def start(self) -> None:
        self._turns = cycle([output for output in self.outputs if self.flow.connected(output)] or self.outputs)

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        for part in batch.iter_slices(_BUFFER_ROWS):
            self.send(part, next(self._turns))
