"""Compiles a component's expressions, and turns their row errors into faults."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.faults import Fault
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError
from ssisdb.expressions.columns import TRUNCATED, ColumnExpression, Evaluated, InputColumn, compile_column_expression
from ssisdb.runtime.variables import Scope, Slot


@dataclass(frozen=True)
class _ComponentScope:
    """The task's variables, under the component's own locale."""

    variables: Scope
    locale_id: int

    def find(self, name: str) -> Slot:
        slot = self.variables.find(name)
        if slot.sensitive:
            raise SsisError(f"A data flow expression cannot read the sensitive {slot.qualified_name}.")
        return slot

    def now(self) -> datetime:
        return self.variables.now()


def expression_of(component: Component, owner: Column | Port) -> ColumnExpression:
    """Compile the expression of a column or an output, once for all runs of the task."""
    text = owner.properties.text("Expression") or owner.properties.text("FriendlyExpression")

    def compiled() -> ColumnExpression:
        columns = component.flow.kept("input columns", lambda: _input_columns(component))
        try:
            return compile_column_expression(
                text, _ComponentScope(component.context.variables, component.locale_id), columns
            )
        except SsisError as error:
            error.args = (f'The expression of "{owner.name}": {error}',)
            raise

    return component.flow.kept((text, component.locale_id), compiled)


def _input_columns(component: Component) -> list[InputColumn]:
    makers = {
        column.lineage_id: maker.name
        for maker in component.flow.pipeline.components
        for output in maker.outputs
        for column in output.columns
    }
    return [
        InputColumn(column.lineage_id, column.name, column.type, key(column), makers.get(column.lineage_id, ""))
        for column in component.input.columns
    ]


def faults_of(
    expression: ColumnExpression, result: Evaluated, batch: pl.DataFrame, owner: Column | Port
) -> list[Fault]:
    if result.errors is None:
        return []

    def reason(index: int) -> str:
        cause = expression.explain(batch, index)
        return cause if isinstance(owner, Column) else f'the condition of "{owner.name}" failed. {cause}'

    column, port = (owner, None) if isinstance(owner, Column) else (None, owner)
    truncated = result.errors == TRUNCATED
    return [
        Fault(~truncated, result.errors, reason, column, port=port),
        Fault(truncated, TRUNCATED, reason, column, port=port, truncation=True),
    ]
