"""Row Count: stores the number of rows that passed in a variable, once the flow has ended."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.component import Component
from ssisdb.datatypes.types import VariableType
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError

_COUNTERS = {VariableType.INT32, VariableType.INT64, VariableType.UINT32, VariableType.UINT64}


class RowCount(Component):
    _rows = 0

    def check(self) -> Iterator[SsisError]:
        slot = self.variable("VariableName")
        if slot.type not in _COUNTERS:
            yield SsisError(
                f'The variable "{slot.qualified_name}" is {slot.type.value}, not a 32- or 64-bit integer.', 0xC02020EF
            )

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self._rows += batch.height
        for output in self.outputs:
            self.send(batch, output)

    def complete(self) -> None:
        self.variable("VariableName").assign(self._rows)
