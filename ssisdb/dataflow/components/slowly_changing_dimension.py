"""Slowly Changing Dimension: routes each row by how it differs from the dimension's current row for its key."""

from collections.abc import Iterator
from enum import IntEnum

import polars as pl

from ssisdb.dataflow.batch import key, rows_where
from ssisdb.dataflow.database.component import DatabaseComponent, external_name
from ssisdb.dataflow.database.reference import WRITES, KeyQuery, Matches, Turn, comparable
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.columns import repeated
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.keys import equality_key
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError

_ALL_NEW = 0  # IncomingRowChangeType


class ColumnType(IntEnum):
    OTHER = 0
    KEY = 1
    CHANGING = 2
    HISTORICAL = 3
    FIXED = 4


class Route(IntEnum):
    """The outputs, in their saved order."""

    UNCHANGED = 0
    NEW = 1
    FIXED = 2
    CHANGING = 3
    HISTORICAL = 4
    INFERRED = 5


class SlowlyChangingDimension(DatabaseComponent):
    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        self.text("SqlCommand")
        if not self._columns(ColumnType.KEY):
            yield SsisError("No input column is a business key.", 0xC020803A)
        if len(self.outputs) != len(Route):
            yield SsisError(f"It has {len(self.outputs)} outputs, not {len(Route)}.", 0xC0208011)

    def start(self) -> None:
        source = self.text("SqlCommand").strip().rstrip(";")
        if current := self.properties.text("CurrentRowWhere").strip():
            source += f" WHERE ({current})"
        keys, link = self._columns(ColumnType.KEY), self.connect().link
        alias = link.quote("refTable")
        tests = " and ".join(f"{alias}.{link.quote(external_name(column))} = ?" for column in keys)
        self._query = KeyQuery(self.database, f"select * from ({source}) {alias} where {tests}", keys)

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        reason = "a business key cannot be NULL."
        keys = self._columns(ColumnType.KEY)
        self.redirect(batch, [Fault(batch[key(column)].is_null(), 0xC0208039, reason, column) for column in keys])
        if self.properties.integer("IncomingRowChangeType", 1) == _ALL_NEW:
            self.send(batch, self.outputs[Route.NEW])
            return
        for turn in self._query.in_turn(batch, self.flow, self._routes):
            self.redirect(turn.rows, self._faults(turn), self.flow.rows_before + turn.offset + 1)
            for mask in turn.routes:
                if mask.name != WRITES and mask.any():
                    self.send(rows_where(turn.rows, mask), self.outputs[Route[mask.name]])

    def _columns(self, type: ColumnType) -> list[Column]:
        return [
            column for column in self.input.columns if column.properties.choice("ColumnType", ColumnType.OTHER) is type
        ]

    def _routes(self, batch: pl.DataFrame, matches: Matches) -> pl.DataFrame:
        """A mask for each route, under its name."""
        left = matches.rows.is_not_null()
        routes = {Route.NEW: ~left}
        if self.properties.flag("EnableInferredMember") and (name := self.properties.text("InferredMemberIndicator")):
            values, type = matches.column(name.strip("[]"))
            routes[Route.INFERRED] = left & convert(values, type, DataType(Kind.BOOL)).values.fill_null(False)
            left = left & ~routes[Route.INFERRED]
        for route, column_type in (
            (Route.FIXED, ColumnType.FIXED),
            (Route.HISTORICAL, ColumnType.HISTORICAL),
            (Route.CHANGING, ColumnType.CHANGING),
        ):
            differs = repeated(False, batch.height)
            for column in self._columns(column_type):
                differs = differs | self._differs(batch, matches, column)
            routes[route] = left & differs
            left = left & ~differs
        if self.properties.flag("UpdateChangingAttributeHistory"):
            routes[Route.CHANGING] = routes[Route.CHANGING] | (routes[Route.HISTORICAL] & differs)
        routes[Route.UNCHANGED] = left
        # What follows the other outputs always writes the dimension, if perhaps through a view or a procedure.
        return pl.DataFrame({route.name: mask for route, mask in routes.items()} | {WRITES: ~left})

    def _differs(self, batch: pl.DataFrame, matches: Matches, column: Column) -> pl.Series:
        stored, lost = comparable(*matches.column(external_name(column)), column.type)
        differs = equality_key(batch[key(column)], column.type).ne_missing(stored)
        return differs if lost is None else differs | lost

    def _faults(self, turn: Turn) -> list[Fault]:
        batch, new, fixed = turn.rows, turn.routes[Route.NEW.name], turn.routes[Route.FIXED.name]
        faults = []
        if self.properties.flag("FailOnLookupFailure"):
            column = self._columns(ColumnType.KEY)[0]
            faults.append(Fault(new, 0xC020803D, "the dimension has no such key.", column, batch[key(column)]))
        if self.properties.flag("FailOnFixedAttributeChange", True) and fixed.any():
            for column in self._columns(ColumnType.FIXED):
                changed = fixed & self._differs(batch, turn.matches, column)
                faults.append(Fault(changed, 0xC020803C, "a fixed attribute has changed.", column, batch[key(column)]))
        return faults
