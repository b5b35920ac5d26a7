"""Multicast: every output gets every row."""

import polars as pl

from ssisdb.dataflow.component import Component
from ssisdb.dtsx.pipeline import Port


class Multicast(Component):
    def process(self, input: Port, batch: pl.DataFrame) -> None:
        for output in self.outputs:
            self.send(batch.clone(), output)  # A clone shares the values, but not changes made in place.
