"""Pivot: makes one row of each run of rows with the same set key."""

from collections.abc import Iterator
from enum import IntEnum

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import carried, referenced
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.columns import nulls, nulls_of, repeated
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.keys import equality_key
from ssisdb.datatypes.names import describe
from ssisdb.datatypes.rowwise import put
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError

DUPLICATE_KEY = 0xC02020CF
UNKNOWN_KEY = 0xC0202090


class Usage(IntEnum):
    PASS_THROUGH = 0
    SET_KEY = 1
    PIVOT_KEY = 2
    VALUE = 3


class Pivot(Component):
    def check(self) -> Iterator[SsisError]:
        if len(self._used_as(Usage.PIVOT_KEY)) != 1:
            yield SsisError("Exactly one input column must be the pivot key.", 0xC02020CA)
        else:
            self._pivot_keys()

    def start(self) -> None:
        self._cells = self._pivot_keys()
        self._known = pl.concat([self._compared(nulls(self._pivot_key.type, 0)), *self._cells.values()]).unique()
        self._open: pl.DataFrame | None = None  # the rows of the last set, which the next batch may continue

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        new = batch[[key(column) for column in input.columns]]
        rows = new if self._open is None else pl.concat([self._open, new])
        sets, keys = self._sets(rows), self._compared(rows[key(self._pivot_key)])
        known = keys.is_in(self._known.implode()).fill_null(False)
        first = pl.DataFrame({"set": sets, "key": keys}).to_struct().is_first_distinct()
        column, values = self._pivot_key, batch[key(self._pivot_key)]
        twice = (known & ~first).tail(batch.height)
        faults = [Fault(twice, DUPLICATE_KEY, "its set has this pivot key already.", column, values)]
        if not self.properties.flag("PassThroughUnmatchedPivotKeys"):
            reason = "no output column has this PivotKeyValue."
            faults.append(Fault(~known.tail(batch.height), UNKNOWN_KEY, reason, column, values))
        redirected = self.redirect(batch, faults)
        accepted = repeated(True, rows.height - batch.height).append(
            repeated(True, batch.height) if redirected is None else ~redirected
        )
        rows = rows.with_columns(set=sets, key=keys, cell=known & first).filter(accepted)
        rows = rows.filter(pl.col("cell") | pl.col("set").is_first_distinct())
        self._open = rows.filter(pl.col("set") == sets[-1])[new.columns]
        self._send_sets(rows.filter(pl.col("set") < sets[-1]))

    def finish(self) -> None:
        if self._open is not None:
            self._send_sets(self._open.with_columns(set=0, key=self._compared(self._open[key(self._pivot_key)])))

    def _send_sets(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        starts = rows["set"].is_first_distinct()
        numbers, firsts = starts.cum_sum() - 1, rows.filter(starts)
        columns = []
        for column in self.output.columns:
            source = self._source(column)
            values = firsts[key(source)]
            if column.id in self._cells:
                mask = rows["key"] == self._cells[column.id]
                values = put(nulls_of(values.dtype, len(values)), numbers.filter(mask), rows[key(source)].filter(mask))
            columns.append(carried(values, source, column))
        self.send(pl.DataFrame(columns) if columns else firsts)

    def _sets(self, rows: pl.DataFrame) -> pl.Series:
        changes = repeated(False, rows.height)
        for column in self._used_as(Usage.SET_KEY):
            values = equality_key(rows[key(column)], column.type, column.comparison_flags)
            changes = changes | values.ne_missing(values.shift(1))
        return changes.cum_sum()

    @property
    def _pivot_key(self) -> Column:
        return self._used_as(Usage.PIVOT_KEY)[0]

    def _compared(self, values: pl.Series) -> pl.Series:
        return equality_key(values, self._pivot_key.type, self._pivot_key.comparison_flags)

    def _used_as(self, usage: Usage) -> list[Column]:
        return [c for c in self.input.columns if c.properties.choice("PivotUsage", Usage.PASS_THROUGH) is usage]

    def _source(self, column: Column) -> Column:
        return referenced(column, "SourceColumn", self.input.columns)

    def _pivot_keys(self) -> dict[int, pl.Series]:
        """Return the key that fills each pivoted output column, by the column's id."""
        keys, key_type = {}, self._pivot_key.type
        for column in self.output.columns:
            if self._source(column) in self._used_as(Usage.VALUE):
                text = column.properties.text("PivotKeyValue")
                converted = convert(pl.Series([text]), DataType(Kind.WSTR), key_type, self.locale_id)
                if converted.problems is not None:
                    raise SsisError(f'The PivotKeyValue {text!r} of "{column.name}" is no {describe(key_type)}.')
                keys[column.id] = self._compared(converted.values)
        return keys
