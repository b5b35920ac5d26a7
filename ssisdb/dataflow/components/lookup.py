"""Lookup: adds the columns of each row's first match in a query or a cache."""

import re
from collections.abc import Iterator
from contextlib import closing
from enum import IntEnum

import polars as pl

from ssisdb.connections.link import Block
from ssisdb.connections.statement import bracketed
from ssisdb.dataflow.batch import key, rows_where
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.database.cache import cached_rows
from ssisdb.dataflow.database.component import DatabaseComponent, position_of
from ssisdb.dataflow.database.key_index import KeyIndex
from ssisdb.dataflow.database.reference import WRITES, KeyQuery, Matches, comparable, read_all
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.columns import repeated
from ssisdb.datatypes.families import BLOBS
from ssisdb.datatypes.keys import equality_key
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError

NO_MATCH = 0xC020901E
DUPLICATE_KEYS = 0x802090E4
_CODES = ConversionCodes(invalid=0xC0209029, truncated=0xC0209020, overflow=0xC0209029)


class CacheType(IntEnum):
    FULL = 0
    PARTIAL = 1
    NONE = 2


class Lookup(DatabaseComponent):
    keeps_rows = True

    @property
    def waits(self) -> bool:  # type: ignore[override]
        return self._cache_type is not CacheType.FULL

    @property
    def _cache_type(self) -> CacheType:
        return CacheType.FULL if self._from_cache else self.properties.choice("CacheType", CacheType.FULL)

    @property
    def _from_cache(self) -> bool:
        return self.properties.integer("ConnectionType") == 1

    @property
    def _keys(self) -> list[Column]:
        return [column for column in self.input.columns if column.properties.text("JoinToReferenceColumn")]

    def check(self) -> Iterator[SsisError]:
        if self._from_cache:
            self.context.connection(self.connection_reference).require("CACHE")
        else:
            yield from super().check()
            self.text("SqlCommand")
        if not self._keys:
            yield SsisError("No input column is joined to the reference.", 0xC0207015)
        for column in self._keys:
            if column.type.kind in BLOBS:
                yield SsisError(f'The column "{column.name}" is a BLOB, so it cannot be a key.', 0xC0208207)
        if self._cache_type is not CacheType.FULL:
            self._parameter_columns()

    def start(self) -> None:
        self._copied = [
            column
            for column in (*self.input.columns, *self.output.columns)
            if column.properties.text("CopyFromReferenceColumn")
        ]
        if self._from_cache:
            self._hold(cached_rows(self.context.connection(self.connection_reference)))
        elif self._cache_type is CacheType.FULL:
            with closing(self):
                self._hold(read_all(self.connect(), self.text("SqlCommand")))
        else:
            tests = (f"[refTable].{bracketed(c.properties.text('JoinToReferenceColumn'))} = ?" for c in self._keys)
            usual = f"select * from ({self.text('SqlCommand')}) [refTable] where {' and '.join(tests)}"
            sql = self.properties.text("SqlCommandParam").strip() or usual
            self._query = KeyQuery(self.connect(), sql, self._parameter_columns())
            self._written = self.written_in_flow()

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        if self._cache_type is CacheType.FULL:
            rows = self._index.find([equality_key(batch[key(column)], column.type) for column in self._keys])
            self._route(0, batch, Matches(self._reference, rows))
        elif self._written:
            for turn in self._query.in_turn(batch, self.flow, self._leads_to_write):
                self._route(turn.offset, turn.rows, turn.matches)
        else:
            self._route(0, batch, self._query.find(batch))

    def _hold(self, reference: Block) -> None:
        def place(column: Column, property: str) -> int:
            return position_of(column.properties.text(property), reference.fields, "The reference")

        keys, usable = [], repeated(True, reference.height)
        for column in self._keys:
            at = place(column, "JoinToReferenceColumn")
            values, lost = comparable(reference.columns[at], reference.fields[at].type, column.type)
            keys.append(values)
            usable = usable if lost is None else usable & ~lost
        copied = sorted({place(column, "CopyFromReferenceColumn") for column in self._copied})
        self._reference = Block(
            [reference.fields[at] for at in copied], [reference.columns[at].filter(usable) for at in copied]
        )
        self._index = KeyIndex([values.filter(usable) for values in keys])
        if self._index.has_duplicates:
            text = "The reference holds duplicate keys."
            if self.properties.flag("TreatDuplicateKeysAsError"):
                raise SsisError(text, 0xC02090E4)
            self.warning(f"{text} The first row of each is used.", DUPLICATE_KEYS)

    def _parameter_columns(self) -> list[Column]:
        if not self.properties.text("SqlCommandParam").strip():
            return self._keys
        by_lineage = {column.lineage_id: column for column in self.input.columns}
        try:
            return [
                by_lineage[int(id)] for id in re.findall(r"\d+", self.properties.text("ParameterMap"))
            ] or self._keys
        except KeyError:
            raise SsisError("ParameterMap names a column that is not among the input's.", 0xC020824F) from None

    def _leads_to_write(self, batch: pl.DataFrame, matches: Matches) -> pl.DataFrame:
        # A partial cache never asks again for a key that it found.
        return (matches.rows.is_null() | (self._cache_type is CacheType.NONE)).to_frame(WRITES)

    def _route(self, offset: int, batch: pl.DataFrame, matches: Matches) -> None:
        faults, copies = [], []
        missing = matches.rows.is_null() if matches.rows.has_nulls() else None
        diverted = self.properties.integer("NoMatchBehavior") == 1 and len(self.outputs) > 1
        if missing is not None and not diverted:
            faults.append(Fault(missing, NO_MATCH, lambda row: self._no_match(batch, row), port=self.output))
        for column in self._copied:
            values, type = matches.column(column.properties.text("CopyFromReferenceColumn"))
            if type != column.type:
                values, found = convert_column(values, type, column, _CODES, self.locale_id)
                faults += found
            copies.append(values.alias(key(column)))
        redirected = self.redirect(batch, faults, self.flow.rows_before + offset + 1)
        matched, gone = batch.with_columns(copies), redirected
        if missing is not None and diverted:
            self.send(rows_where(batch, missing), self.outputs[1])
            gone = missing if gone is None else gone | missing
        self.send(matched if gone is None else rows_where(matched, ~gone))

    def _no_match(self, batch: pl.DataFrame, row: int) -> str:
        values = ((column.name, batch[key(column)][row]) for column in self._keys)
        shown = ", ".join(
            f"{name} = {'NULL' if v is None else repr(v[:100]) if isinstance(v, str) else v}" for name, v in values
        )
        return f"Row yielded no match during lookup: {shown}."
