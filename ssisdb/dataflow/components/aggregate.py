"""Aggregate: groups and summarises. Each batch gives partial results, which are combined at the end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import carried, fitted, referenced
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.grouping import Groups, grouped
from ssisdb.datatypes.columns import nulls, only_where, to_ticks, with_offsets
from ssisdb.datatypes.families import BLOBS, DECIMALS, FLOATS, INTEGER_BITS, MAX_PRECISION, NUMBERS, TEMPORALS, digits
from ssisdb.datatypes.keys import equality_key
from ssisdb.datatypes.names import describe, type_name
from ssisdb.datatypes.number_kernels import divided, rescaled, unscaled, wide
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError
from ssisdb.spool import SpillFile

OVERFLOW = 0xC0209011

_SAFE_PRECISION = 28  # Ten billion such numbers add up within 128 bits.
_OFFSETS = 4096  # more than there are offsets in minutes, so that one packs beside its ticks


class Operation(IntEnum):
    GROUP_BY = 0
    COUNT = 1
    COUNT_ALL = 2
    COUNT_DISTINCT = 3
    SUM = 4
    AVERAGE = 5
    MINIMUM = 6
    MAXIMUM = 7


_TOTALS = (Operation.SUM, Operation.AVERAGE)
_EXTREMES = (Operation.MINIMUM, Operation.MAXIMUM)


@dataclass(frozen=True)
class _Measure:
    """One output column, and the input column that it reads."""

    column: Column
    operation: Operation
    source: Column

    @property
    def name(self) -> str:
        return key(self.column)

    @property
    def folds(self) -> bool:
        """Whether values that differ can fall into one group, which then shows the first of them."""
        return bool(self._flags) or self.source.type.kind is Kind.DBTIMESTAMPOFFSET

    @property
    def _flags(self) -> int:
        return self.column.properties.integer("AggregationComparisonFlags")

    @property
    def _may_wrap(self) -> bool:
        return self.source.type.kind in DECIMALS and digits(self.source.type)[0] > _SAFE_PRECISION

    def operands(self, batch: pl.DataFrame) -> dict[str, pl.Series]:
        if self.operation is Operation.COUNT_ALL:
            return {}
        values, source = batch[key(self.source)], self.source.type
        if self.operation in (Operation.GROUP_BY, Operation.COUNT_DISTINCT):
            shown = {f"{self.name} first": values} if self.folds else {}
            return {self.name: equality_key(values, source, self._flags), **shown}
        if self.operation in _TOTALS:
            if source.kind in FLOATS:
                values = values.cast(pl.Float64)
            else:
                values = values.cast(pl.Int64) if INTEGER_BITS.get(source.kind, 64) < 64 else unscaled(values)
        elif self.operation in _EXTREMES and source.kind is Kind.DBTIMESTAMPOFFSET:
            offsets = values.struct.field("offset").cast(pl.Int128) + wide(_OFFSETS // 2)
            values = to_ticks(values, source).cast(pl.Int128) * wide(_OFFSETS) + offsets
        return {self.name: values}

    def states(self) -> list[tuple[pl.Expr, pl.Expr]]:
        """Return each part of the partial result: how a batch gives it, and how partial results combine."""
        values, name = pl.col(self.name), self.name

        def summed(part: str, partial: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
            return partial.alias(part), pl.col(part).sum()

        match self.operation:
            case Operation.GROUP_BY:
                first = pl.col(f"{name} first").first()
                return [(first, first)] if self.folds else []
            case Operation.COUNT:
                return [summed(name, values.count().cast(pl.UInt64))]
            case Operation.COUNT_ALL:
                return [summed(name, pl.len().cast(pl.UInt64))]
            case Operation.COUNT_DISTINCT:
                return [summed(name, pl.lit(0, pl.UInt64))]  # The counts are added after the last row.
            case Operation.MINIMUM:
                return [(values.min(), values.min())]
            case Operation.MAXIMUM:
                return [(values.max(), values.max())]
        total = values.sum() if self.source.type.kind in FLOATS else values.sum().cast(pl.Int128)
        states = [summed(name, total), summed(f"{name} count", values.count().cast(pl.UInt64))]
        return [*states, summed(f"{name} roughly", values.cast(pl.Float64).sum())] if self._may_wrap else states

    def result(self, groups: pl.DataFrame) -> pl.Series:
        values = groups[self.name]
        if self.operation in _TOTALS:
            return self._total(groups)
        if self.operation is Operation.GROUP_BY:
            return carried(groups[f"{self.name} first"] if self.folds else values, self.source, self.column)
        if self.operation not in _EXTREMES:
            return fitted(values, DataType(Kind.UI8), self.column, OVERFLOW)
        if self.source.type.kind is Kind.DBTIMESTAMPOFFSET:
            ticks = values // wide(_OFFSETS)
            values = with_offsets(ticks.cast(pl.Int64), values - ticks * wide(_OFFSETS) - wide(_OFFSETS // 2))
        return carried(values, self.source, self.column)

    def _total(self, groups: pl.DataFrame) -> pl.Series:
        counts, target = groups[f"{self.name} count"], self.column.type
        totals = only_where(counts > 0, groups[self.name])
        average = self.operation is Operation.AVERAGE
        scale = 0 if self.source.type.kind in FLOATS else digits(self.source.type)[1]
        if self._may_wrap and (groups[f"{self.name} roughly"].abs() > 1.5 * 10.0**MAX_PRECISION).any():
            raise self._overflow()
        if target.kind in FLOATS or self.source.type.kind in FLOATS:
            divisors = (counts if average else counts.sign()).cast(pl.Float64) * 10.0**scale
            totals = totals.cast(pl.Float64) / divisors
            if not totals.is_finite().all():
                raise self._overflow()
            return fitted(totals, DataType(Kind.R8), self.column, OVERFLOW)
        result = divided(totals, unscaled(counts), scale, target) if average else rescaled(totals, scale, target)
        if result.null_count() > totals.null_count():
            raise self._overflow()
        return result.alias(self.name)

    def _overflow(self) -> SsisError:
        return SsisError(f'The column "{self.column.name}" overflows {describe(self.column.type)}.', OVERFLOW)


class _Summary:
    """The groups of one output."""

    def __init__(self, measures: Sequence[_Measure], file: SpillFile) -> None:
        self._measures = measures
        self._keys = [measure.name for measure in measures if measure.operation is Operation.GROUP_BY]
        states = [state for measure in measures for state in measure.states()]
        self._partial = [partial for partial, _ in states]
        self._combine = [combine for _, combine in states]
        self._groups = Groups(self._keys, self._combined, file)
        self._distinct = {
            measure.name: Groups([*self._keys, measure.name], pl.DataFrame.unique, file)
            for measure in measures
            if measure.operation is Operation.COUNT_DISTINCT
        }

    def add(self, batch: pl.DataFrame) -> None:
        operands = {name: values for measure in self._measures for name, values in measure.operands(batch).items()}
        frame = pl.DataFrame(operands) if operands else batch
        self._groups.add(self._partials(frame))
        for name, distinct in self._distinct.items():
            distinct.add(frame[[*self._keys, name]].drop_nulls(name))

    def results(self) -> Iterator[pl.DataFrame]:
        for name, distinct in self._distinct.items():
            for values in distinct.parts():
                counts = grouped(values, self._keys, [pl.col(name).n_unique().cast(pl.UInt64)])
                self._groups.add(pl.concat([self._no_partials, counts], how="diagonal"))
        for groups in map(self._combined, self._groups.parts()):
            yield pl.DataFrame([measure.result(groups) for measure in self._measures])

    def _combined(self, partials: pl.DataFrame) -> pl.DataFrame:
        return grouped(partials, self._keys, self._combine)

    def _partials(self, frame: pl.DataFrame) -> pl.DataFrame:
        partials = grouped(frame, self._keys, self._partial)
        self._no_partials = partials.clear()
        return partials


class Aggregate(Component):
    def check(self) -> Iterator[SsisError]:
        for measure in (measure for output in self.outputs for measure in self._measures(output)):
            kind, operation = measure.source.type.kind, measure.operation
            if (
                (operation in _TOTALS and not {kind, measure.column.type.kind} <= NUMBERS)
                or (operation in _EXTREMES and kind not in NUMBERS | TEMPORALS)
                or (operation in (Operation.GROUP_BY, Operation.COUNT_DISTINCT) and kind in BLOBS)
            ):
                name = operation.name.replace("_", " ").capitalize()
                yield SsisError(
                    f'{name} does not apply to "{measure.source.name}", a {type_name(measure.source.type)}.'
                )

    def start(self) -> None:
        self._file = SpillFile(self.flow.cancellation)
        self._summaries = [(o, _Summary(self._measures(o), self._file)) for o in self.outputs if o.columns]
        self._empty = True

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self._empty = False
        for _, summary in self._summaries:
            summary.add(batch)

    def finish(self) -> None:
        if self._empty:  # Without grouping, even no rows give one.
            self.process(self.input, pl.DataFrame({key(c): nulls(c.type, 0) for c in self.input.columns}))
        for output, summary in self._summaries:
            for rows in summary.results():
                self.send(rows, output)

    def close(self) -> None:
        self._file.close()

    def _measures(self, output: Port) -> list[_Measure]:
        measures = []
        for column in output.columns:
            operation = column.properties.choice("AggregationType", Operation.GROUP_BY)
            reads = operation is not Operation.COUNT_ALL
            source = referenced(column, "AggregationColumnId", self.input.columns) if reads else column
            measures.append(_Measure(column, operation, source))
        return measures
