"""Unpivot: makes a row of each pivot key value that has a value in the input row."""

from collections.abc import Iterable

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import carried, fitted, referenced
from ssisdb.dataflow.component import Component
from ssisdb.datatypes.columns import nulls
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError


class Unpivot(Component):
    def check(self) -> Iterable[SsisError]:
        self.start()
        return ()

    def start(self) -> None:
        key_columns = [column for column in self.output.columns if column.properties.flag("PivotKey")]
        if len(key_columns) != 1:
            raise SsisError("Exactly one output column must be the pivot key.", 0xC02020E1)
        self._passed: list[tuple[Column, Column]] = []
        self._sources: dict[str, dict[int, Column]] = {}  # by pivot key value, then by the destination's id
        for column in self.input.columns:
            destination = referenced(column, "DestinationColumn", self.output.columns)
            value = column.properties.text("PivotKeyValue")
            if not value:
                self._passed.append((column, destination))
            elif self._sources.setdefault(value, {}).setdefault(destination.id, column) is not column:
                raise SsisError(f'Two columns with the pivot key value {value!r} go to "{destination.name}".')
        if not self._sources:
            raise SsisError("No input column has a pivot key value.", 0xC02020E4)
        self._keys = fitted(pl.Series(list(self._sources)), DataType(Kind.WSTR), key_columns[0])
        taken = {key_columns[0].id, *(destination.id for _, destination in self._passed)}
        self._destinations = [column for column in self.output.columns if column.id not in taken]

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        for piece in batch.iter_slices(max(self.flow.batch_rows * 4 // len(self._sources), 1)):
            self.send(self._unpivoted(piece))

    def _unpivoted(self, batch: pl.DataFrame) -> pl.DataFrame:
        # Cells are numbered along the rows, and found in columns that stack one pivot key's values after another's.
        width, height = len(self._sources), batch.height
        stacked = pl.DataFrame([self._stacked(batch, destination) for destination in self._destinations])
        cells = pl.int_range(width * height, dtype=pl.UInt32, eager=True)
        rows, keys = cells // width, cells % width
        values = stacked[keys * height + rows]
        filled = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        if not filled.all():
            # A row without any value stays, once and without a key.
            empty = ~filled.reshape((height, width)).arr.any()
            kept = filled | (empty.gather(rows) & (keys == 0))
            values, rows, keys = values.filter(kept), rows.filter(kept), keys.set(~filled, None).filter(kept)
        passed = [carried(batch[key(source)], source, copy).gather(rows) for source, copy in self._passed]
        return values.hstack([self._keys.gather(keys), *passed])

    def _stacked(self, batch: pl.DataFrame, destination: Column) -> pl.Series:
        parts = [
            carried(batch[key(source)], source, destination)
            if (source := sources.get(destination.id))
            else nulls(destination.type, batch.height)
            for sources in self._sources.values()
        ]
        return pl.concat(parts, rechunk=True).alias(key(destination))
