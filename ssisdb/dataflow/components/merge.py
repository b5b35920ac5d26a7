"""Merge: interleaves two sorted inputs."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import carried, referenced
from ssisdb.dataflow.ordering import Order
from ssisdb.dataflow.sorted_inputs import SortedInputs
from ssisdb.datatypes.columns import nulls
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError


class Merge(SortedInputs):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        for input in self.definition.inputs:
            self._sources(input)

    def start(self) -> None:
        super().start()
        self._mappings = [self._sources(input) for input in self.definition.inputs]

    def combine(self, order: Order, first: pl.DataFrame, second: pl.DataFrame) -> None:
        pieces = []
        for sources, rows in zip(self._mappings, (first, second), strict=True):
            columns = [
                carried(rows[key(source)], source, column)
                if (source := sources.get(column.lineage_id))
                else nulls(column.type, rows.height).alias(key(column))
                for column in self.output.columns
            ]
            pieces.append(rows[order.names].hstack(columns))
        self.send(order.sort(pl.concat(pieces)))

    def _sources(self, input: Port) -> dict[int, Column]:
        """Return the input's columns under the lineage ids of the output columns that they fill."""
        return {referenced(c, "OutputColumnLineageID", self.output.columns).lineage_id: c for c in input.columns}
