"""Percentage Sampling: selects each row with a given chance."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ssisdb.dataflow.component import Component
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError


class PercentageSampling(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        if not 0 <= self._percent() <= 100:
            yield SsisError(f"SamplingValue is a percentage, so it cannot be {self._percent()}.")

    def start(self) -> None:
        self._random = np.random.default_rng(abs(self.properties.integer("SamplingSeed")) or None)

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        selected = pl.Series(self._random.random(batch.height) * 100 < self._percent())
        for output in self.outputs:
            self.send(batch.filter(selected if output.properties.flag("Selected") else ~selected), output)

    def _percent(self) -> int:
        return self.properties.integer("SamplingValue", 10)
