"""Derived Column: adds columns, or replaces their values, by expressions that all see the input row."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.expressions import expression_of, faults_of
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.casts import caster
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError
from ssisdb.expressions.columns import CAST_FAILED, OVERFLOW, TRUNCATED

_CODES = ConversionCodes(invalid=CAST_FAILED, truncated=TRUNCATED, overflow=OVERFLOW)


class DerivedColumn(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        for column in self._derived():
            try:
                caster(expression_of(self, column).type, column.type, self.locale_id)
            except SsisError as error:
                yield error

    def start(self) -> None:
        self._expressions = [(column, expression_of(self, column)) for column in self._derived()]

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        derived: list[pl.Series] = []
        faults: list[Fault] = []
        for column, expression in self._expressions:
            result = expression.evaluate(batch)
            values, unfit = convert_column(result.values, expression.type, column, _CODES, self.locale_id)
            derived.append(values.alias(key(column)))
            faults += faults_of(expression, result, batch, column) + unfit
        self.send(self.screen(batch.with_columns(derived), faults, batch))

    def _derived(self) -> list[Column]:
        return [*(column for column in self.input.columns if column.writable), *self.output.columns]
