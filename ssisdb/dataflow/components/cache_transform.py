"""Cache Transform: passes its rows on, and leaves a copy with a cache connection manager."""

from collections.abc import Iterator

import polars as pl

from ssisdb.connections.link import Block, Field
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.database.cache import fill_cache
from ssisdb.datatypes.columns import nulls
from ssisdb.dtsx.details import CacheColumn
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError


class CacheTransform(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        manager = self.context.connection(self.connection_reference)
        manager.require("CACHE")
        mapped = {column.properties.text("CacheColumnName") for column in self.input.columns}
        for column in self._cache_columns():
            if column.name not in mapped:
                yield SsisError(f'No input column is mapped to the cache column "{column.name}".', 0xC020900A)
        if manager.properties.flag("UseFile"):
            manager.path()

    def start(self) -> None:
        self._mapped = [column for column in self.input.columns if column.properties.text("CacheColumnName")]
        self._parts = [[nulls(column.type, 0)] for column in self._mapped]

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        for parts, column in zip(self._parts, self._mapped, strict=True):
            parts.append(batch[key(column)])
        self.send(batch)

    def complete(self) -> None:
        fields = [Field(column.properties.text("CacheColumnName"), column.type) for column in self._mapped]
        columns = {field.name: pl.concat(parts, rechunk=True) for field, parts in zip(fields, self._parts, strict=True)}
        index = [column.name for column in self._cache_columns() if column.index_position]
        if (
            index
            and self.properties.flag("TreatDuplicateKeysAsError")
            and pl.DataFrame(columns)[index].is_duplicated().any()
        ):
            raise SsisError("The rows hold duplicate keys.", 0xC02090E4)
        fill_cache(self.context.connection(self.connection_reference), Block(fields, list(columns.values())))

    def _cache_columns(self) -> tuple[CacheColumn, ...]:
        details = self.context.connection(self.connection_reference).definition.details
        return details if isinstance(details, tuple) else ()
