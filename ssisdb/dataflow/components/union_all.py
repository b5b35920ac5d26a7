"""Union All: the rows of all inputs, under the output's columns."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.datatypes.columns import nulls, polars_type
from ssisdb.datatypes.names import describe
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError


class UnionAll(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        targets = {column.lineage_id: column for column in self.output.columns}
        for input in self.definition.inputs:
            for column in input.columns:
                target = targets.get(_target_id(column))
                if target is None:
                    yield SsisError(f'The input column "{column.name}" is mapped to no output column.')
                elif polars_type(column.type) != polars_type(target.type):
                    yield SsisError(
                        f'The input column "{column.name}" is {describe(column.type)}, but the output column '
                        f'"{target.name}" is {describe(target.type)}. Union All does not convert.',
                        0xC020902F,
                    )

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        mapped = {_target_id(column): key(column) for column in input.columns}
        columns = {
            key(target): batch[mapped[target.lineage_id]]
            if target.lineage_id in mapped
            else nulls(target.type, batch.height)
            for target in self.output.columns
        }
        self.send(pl.DataFrame(columns) if columns else batch)


def _target_id(column: Column) -> int:
    return column.properties.integer("OutputColumnLineageID", -1)
