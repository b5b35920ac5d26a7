"""Copy Column: adds copies of columns."""

from collections.abc import Iterable

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import carried, referenced
from ssisdb.dataflow.component import Component
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError


class CopyColumn(Component):
    keeps_rows = True

    def check(self) -> Iterable[SsisError]:
        self._copies()
        return ()

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self.send(batch.hstack([carried(batch[key(source)], source, copy) for source, copy in self._copies()]))

    def _copies(self) -> list[tuple[Column, Column]]:
        return [(referenced(column, "copyColumnId", self.input.columns), column) for column in self.output.columns]
