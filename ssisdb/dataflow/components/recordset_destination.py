"""Recordset Destination: stores the rows in an Object variable."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Destination
from ssisdb.datatypes.columns import to_python
from ssisdb.datatypes.recordset import Recordset
from ssisdb.datatypes.types import VariableType
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError


class RecordsetDestination(Destination):
    waits = False

    def check(self) -> Iterator[SsisError]:
        slot = self.variable("VariableName")
        if slot.type is not VariableType.OBJECT:
            yield SsisError(f'The variable "{slot.qualified_name}" is {slot.type.value}, not Object.', 0xC020929C)
        if not self.input.columns:
            yield SsisError("No input column is chosen.", 0xC0207015)

    def start(self) -> None:
        self._rows: list[tuple[object, ...]] = []

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self._rows.extend(zip(*(to_python(batch[key(column)], column.type) for column in input.columns), strict=True))
        self.rows_written += batch.height

    def complete(self) -> None:
        columns = self.input.columns
        names, types = tuple(column.name for column in columns), tuple(column.type for column in columns)
        self.variable("VariableName").set(Recordset(names, types, self._rows))
