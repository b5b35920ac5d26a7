"""Copy Column: adds copies of columns."""

from collections.abc import Iterable

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import carried, referenced
from ssisdb.dataflow.component import Component
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError


class CopyColumn(Component):
    keeps_rows = True

    def check(self) -> Iterable[SsisError]:
        self.start()
        return ()

    def start(self) -> None:
        self._copies = [(referenced(copy, "copyColumnId", self.input.columns), copy) for copy in self.output.columns]

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self.send(batch.hstack([carried(batch[key(source)], source, copy) for source, copy in self._copies]))
