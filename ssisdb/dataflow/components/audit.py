"""Audit: adds columns that say which package and task made the row."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.carried import fitted
from ssisdb.dataflow.component import Component
from ssisdb.datatypes.columns import from_python
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError

_VARIABLES = (  # by LineageItemSelected
    "ExecutionInstanceGUID",
    "PackageID",
    "PackageName",
    "VersionGUID",
    "StartTime",
    "MachineName",
    "UserName",
    "TaskName",
    "TaskID",
)


class Audit(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        for column in self.output.columns:
            if _item(column) not in range(len(_VARIABLES)):
                yield SsisError(f'The column "{column.name}" has the unknown audit type {_item(column)}.')

    def start(self) -> None:
        self._values = [self._value(column) for column in self.output.columns]

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self.send(batch.hstack([value.new_from_index(0, batch.height) for value in self._values]))

    def _value(self, column: Column) -> pl.Series:
        name = _VARIABLES[_item(column)]
        source = DataType(Kind.DATE if name == "StartTime" else Kind.WSTR)
        value = self.context.variables.find(f"System::{name}").get()
        return fitted(
            from_python([None if value == "" and column.type.kind is Kind.GUID else value], source), source, column
        )


def _item(column: Column) -> int:
    return column.properties.integer("LineageItemSelected", -1)
