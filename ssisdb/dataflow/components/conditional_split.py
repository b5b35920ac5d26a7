"""Conditional Split: each row leaves by the first output whose condition is true."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import rows_where
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.expressions import expression_of, faults_of
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.columns import repeated
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.types import Kind
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError
from ssisdb.expressions.columns import ColumnExpression

NULL_CONDITION = 0xC020902C


class ConditionalSplit(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        if len(self.outputs) - len(self._conditional_outputs()) != 1:
            yield SsisError("There must be exactly one default output.", 0xC020901B)
        for output in self._conditional_outputs():
            try:
                result = expression_of(self, output).type
            except SsisError as error:
                yield error
                continue
            if result.kind is not Kind.BOOL:
                yield SsisError(f'The condition of "{output.name}" is {type_name(result)}, not DT_BOOL.', 0xC0209019)

    def start(self) -> None:
        self._conditions = [(output, expression_of(self, output)) for output in self._conditional_outputs()]
        self._default = next(output for output in self.outputs if output.properties.flag("IsDefaultOut"))

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        waiting = repeated(True, batch.height)
        routes: list[tuple[Port, pl.Series]] = []
        faults: list[Fault] = []
        for output, condition in self._conditions:
            result = condition.evaluate(batch, waiting)
            faults += faults_of(condition, result, batch, output)
            holds = result.values
            if holds.has_nulls():
                undecided = waiting & holds.is_null()
                faults.append(_null_fault(undecided, output, condition, batch))
                holds = holds.fill_null(False)
            routes.append((output, waiting & holds))
            waiting = waiting & ~holds
        redirected = self.redirect(batch, faults)
        for output, mask in (*routes, (self._default, waiting)):
            read = [name for name in batch.columns if name in self.flow.wanted(output)] or batch.columns[:1]
            self.send(rows_where(batch[read], mask if redirected is None else mask & ~redirected), output)

    def _conditional_outputs(self) -> list[Port]:
        outputs = (output for output in self.outputs if not output.properties.flag("IsDefaultOut"))
        return sorted(outputs, key=lambda output: output.properties.integer("EvaluationOrder"))


def _null_fault(mask: pl.Series, output: Port, condition: ColumnExpression, batch: pl.DataFrame) -> Fault:
    def reason(index: int) -> str:
        return f'the condition of "{output.name}" must be true or false. {condition.explain(batch, index)}'

    return Fault(mask, NULL_CONDITION, reason, port=output)
