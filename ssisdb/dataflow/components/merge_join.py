"""Merge Join: an inner, left or full join of two sorted inputs."""

from collections.abc import Iterator
from enum import IntEnum
from functools import reduce
from typing import Literal

import polars as pl

from ssisdb.dataflow.batch import key, rows_at
from ssisdb.dataflow.carried import Carrier, referenced
from ssisdb.dataflow.ordering import Order
from ssisdb.dataflow.sorted_inputs import SortedInputs
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError


class JoinType(IntEnum):
    FULL = 0
    LEFT = 1
    INNER = 2


_HOW: dict[JoinType, Literal["full", "left", "inner"]] = {
    JoinType.FULL: "full",
    JoinType.LEFT: "left",
    JoinType.INNER: "inner",
}


class MergeJoin(SortedInputs):
    whole_keys = True

    def key_count(self) -> int:
        return self.properties.integer("NumKeyColumns") or super().key_count()

    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        self.properties.choice("JoinType", JoinType.INNER)
        self._copies()

    def start(self) -> None:
        super().start()
        wanted = [pair for pair in self._copies() if key(pair[1]) in self.flow.wanted(self.output)]
        sides = ({column.id for column in input.columns} for input in self.definition.inputs)
        copies = [[(source, copy) for source, copy in wanted if source.id in ids] for ids in sides]
        self._carriers = {side: Carrier(own) for side, own in zip(("left", "right"), copies, strict=True) if own}

    def combine(self, order: Order, first: pl.DataFrame, second: pl.DataFrame) -> None:
        join_type = self.properties.choice("JoinType", JoinType.INNER)
        # Only row numbers are paired, as repeated keys can give far more rows than came in.
        left, right = first[order.names].with_row_index("left"), second[order.names].with_row_index("right")
        pairs = left.join(
            right,
            on=order.names,
            how=_HOW[join_type],
            nulls_equal=self.properties.flag("TreatNullsAsEqual", True),
            coalesce=True,
            maintain_order="left_right",
        )
        if join_type is JoinType.FULL:
            pairs = order.sort(pairs)
        if pairs.height > self.flow.batch_rows:  # Once, and not for each piece.
            first, second = first.rechunk(), second.rechunk()
        sides = {"left": first, "right": second}
        for piece in pairs.iter_slices(self.flow.batch_rows):
            parts = [carrier(rows_at(sides[side], piece[side])) for side, carrier in self._carriers.items()]
            self.send(reduce(pl.DataFrame.hstack, parts) if parts else piece)

    def _copies(self) -> list[tuple[Column, Column]]:
        inputs = [column for input in self.definition.inputs for column in input.columns]
        outputs = self.output.columns
        return self.flow.kept(
            "copies", lambda: [(referenced(c, "InputColumnID", inputs, by_id=True), c) for c in outputs]
        )
