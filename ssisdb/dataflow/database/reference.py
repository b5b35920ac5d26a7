"""The reference rows of a Lookup or a Slowly Changing Dimension: read whole, or asked for key by key."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from ssisdb.connections.blocks import block_of
from ssisdb.connections.database import Database
from ssisdb.connections.link import MAX_PARAMETERS, Argument, Block, DatabaseError
from ssisdb.connections.statement import Statement, parse_statement
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Flow
from ssisdb.dataflow.database.component import position_of
from ssisdb.datatypes.collation import ComparisonFlags
from ssisdb.datatypes.columns import nulls, nulls_of
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.families import BINARIES, DECIMALS, TEXTS
from ssisdb.datatypes.keys import equality_key
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError

WRITES = "writes"  # the mask of the rows that lead to a write of the reference

_KEYS_AT_ONCE = 512
_FEW_KEYS = 4  # for which a join does not pay
_KEY_TEST = r"\[refTable\]\.(\[(?:[^\]]|\]\])+\])\s*=\s*\?"
_DESIGNERS_QUERY = re.compile(
    rf"\s*select\s+\*\s+from\s*\((.*)\)\s*(?:as\s+)?\[refTable\]\s*where\s+({_KEY_TEST}(?:\s+and\s+{_KEY_TEST})*)[\s;]*",
    re.IGNORECASE | re.DOTALL,
)
_ANY_COLLATION = (
    ComparisonFlags.IGNORE_CASE
    | ComparisonFlags.IGNORE_NONSPACING
    | ComparisonFlags.IGNORE_KANA
    | ComparisonFlags.IGNORE_WIDTH
)


@dataclass(frozen=True, slots=True)
class Matches:
    reference: Block | None  # None if the server was never asked, or sent nothing
    rows: pl.Series  # for each input row, its row in the reference, or NULL

    def column(self, name: str) -> tuple[pl.Series, DataType]:
        if self.reference is None:
            return nulls(DataType(Kind.WSTR), len(self.rows)), DataType(Kind.WSTR)
        at = position_of(name, self.reference.fields, "The reference")
        return self.reference.columns[at].gather(self.rows), self.reference.fields[at].type


@dataclass(frozen=True, slots=True)
class Turn:
    """Rows that can go on together."""

    offset: int  # in their batch
    rows: pl.DataFrame
    matches: Matches
    routes: pl.DataFrame


def joined(blocks: Iterable[Block]) -> Block:
    parts = list(blocks)
    if not parts:
        raise SsisError("The reference query returned no result set.", 0xC02092B4)
    for part in parts:
        for at in part.unreadable:
            raise SsisError(f'The reference column "{part.fields[at].name}" holds bytes that are not valid text.')
    columns = zip(*(part.columns for part in parts), strict=True)
    return Block(parts[0].fields, [pl.concat(pieces, rechunk=True) for pieces in columns])


def read_all(database: Database, sql: str) -> Block:
    with closing(database.read(sql)) as blocks:
        return joined(blocks)


def comparable(values: pl.Series, type: DataType, like: DataType) -> tuple[pl.Series, pl.Series | None]:
    """Bring reference values into an input column's type. The mask marks those that no such value can equal."""
    if type == like or any(type.kind in family and like.kind in family for family in (TEXTS, BINARIES)):
        return equality_key(values, like), None
    target = DataType(Kind.WSTR) if like.kind in TEXTS else like
    converted = convert(values, type, target).values
    if type.kind in TEXTS and like.kind in DECIMALS:
        type = DataType(Kind.NUMERIC, precision=38, scale=min(like.scale + 9, 38 - like.precision + like.scale))
        values = convert(values, DataType(Kind.WSTR), type).values
    back = converted if type.kind in TEXTS else convert(converted, target, type).values
    lost = values.is_not_null() & (converted.is_null() if type.kind in TEXTS else back.ne_missing(values))
    return equality_key(converted, like), lost if lost.any() else None


class KeyQuery:
    """A query with a marker for each key column, whose first row is the match. The database does the comparing."""

    def __init__(self, database: Database, sql: str, columns: Sequence[Column]) -> None:
        self._database = database
        self._statement = parse_statement(sql)
        self._statement.require_markers(len(columns))
        self._columns = columns
        plain = _DESIGNERS_QUERY.fullmatch(sql)
        self._by_equality = plain is not None and plain[2].count("?") == len(columns)
        self._join: tuple[str, tuple[str, ...]] | None = None
        if plain and self._by_equality:
            self._join = plain[1], tuple(re.findall(_KEY_TEST, plain[2], re.IGNORECASE))

    def find(self, batch: pl.DataFrame) -> Matches:
        keys = pl.DataFrame({str(at): batch[key(column)] for at, column in enumerate(self._columns)})
        if self._statement.may_write or not self._columns or batch.height <= _FEW_KEYS:
            return self._one_by_one(keys, batch.height)
        distinct = keys.unique(maintain_order=True)
        found = self._together(distinct) or self._one_by_one(distinct, distinct.height)
        if distinct.height == keys.height:
            return found
        rows = distinct.with_columns(row=found.rows)
        return replace(
            found, rows=keys.join(rows, keys.columns, "left", nulls_equal=True, maintain_order="left")["row"]
        )

    def in_turn(
        self, batch: pl.DataFrame, flow: Flow, route: Callable[[pl.DataFrame, Matches], pl.DataFrame]
    ) -> Iterator[Turn]:
        """For a flow that writes the reference table: yield the batch in parts, such that every row sees what the rows
        before it caused to be written.

        `route` gives masks over some rows, among them `WRITES`. Those of a part come back with it.
        """
        start, keys = 0, None
        ahead = 1 if self._statement.may_write else batch.height  # Such a query must not run twice for a row.
        while start < batch.height:
            flow.settle()
            window = batch.slice(start, ahead)
            matches = self.find(window)
            routes, good = route(window, matches), window.height
            if routes[WRITES].any():
                keys = keys or self._key_numbers(batch)
                good = _rows_unaffected(keys[start : start + good], routes[WRITES].to_list())
            yield Turn(start, window.head(good), replace(matches, rows=matches.rows.head(good)), routes.head(good))
            # Asking only a little further than last held bounds the answers that are thrown away.
            start += good
            ahead = 1 if self._statement.may_write else max(2 * good, _FEW_KEYS)

    def _key_numbers(self, batch: pl.DataFrame) -> list[int]:
        """The same number for any two rows of which one's write may change the other's answer."""
        if not self._by_equality:
            return [0] * batch.height
        keys = {str(at): _loose(batch[key(column)], column.type) for at, column in enumerate(self._columns)}
        return pl.DataFrame(keys).hash_rows().to_list()

    def _together(self, keys: pl.DataFrame) -> Matches | None:
        """Join the reference query to a list of keys."""
        if self._join is None or keys.height <= _FEW_KEYS or not self._database.link.joins_values:
            return None
        most = min(_KEYS_AT_ONCE, 1 << (MAX_PARAMETERS // keys.width).bit_length() - 1)
        blocks, numbers = [], []
        for start in range(0, keys.height, most):
            some = keys.slice(start, most)
            size = 1 << (some.height - 1).bit_length()  # Few different texts, because the server compiles each.
            arguments = self._arguments(some.vstack(some.clear(size - some.height)).rechunk())
            try:
                with self._database.use(writes=False) as link:
                    block = joined(link.read_for_all(_join_statement(*self._join, size), arguments))
            except DatabaseError:
                self._join = None  # The plain query will either work, or fail with a message that the user knows.
                return None
            numbers.append(block.columns[0] + start)
            blocks.append(Block(block.fields[1:], block.columns[1:]))
        firsts = pl.concat(numbers).rename("key").to_frame().with_row_index("row").unique("key", keep="first")
        found = nulls_of(pl.UInt32, keys.height)
        return Matches(joined(blocks), found.scatter(firsts["key"], firsts["row"]) if firsts.height else found)

    def _one_by_one(self, keys: pl.DataFrame, runs: int) -> Matches:
        with self._database.use(writes=self._statement.may_write) as link:
            outcomes = link.execute_each(self._statement, self._arguments(keys), runs, stop=True)
        for error in outcomes.errors.values():
            raise error
        places = {run: at for at, run in enumerate(outcomes.first_rows)}
        reference = block_of(outcomes.fields, list(outcomes.first_rows.values())) if places else None
        return Matches(reference, pl.Series([places.get(run) for run in range(runs)], dtype=pl.UInt32))

    def _arguments(self, keys: pl.DataFrame) -> list[Argument]:
        return [Argument(column.type, values) for values, column in zip(keys, self._columns, strict=True)]


@lru_cache(maxsize=64)
def _join_statement(source: str, names: tuple[str, ...], size: int) -> Statement:
    rows = ", ".join(f"({number}{', ?' * len(names)})" for number in range(size))
    columns = "".join(f", [k{at}]" for at in range(len(names)))
    tests = " AND ".join(f"[refTable].{name} = [keys].[k{at}]" for at, name in enumerate(names))
    keys = f"(VALUES {rows}) [keys] ([n]{columns})"
    return parse_statement(f"SELECT [keys].[n], [refTable].* FROM {keys} JOIN ({source}\n) [refTable] ON {tests}")


def _rows_unaffected(keys: Sequence[int], writes: Sequence[bool]) -> int:
    """How many rows come before the first whose key an earlier one has had written."""
    written = set()
    for row, (number, write) in enumerate(zip(keys, writes, strict=True)):
        if number in written:
            return row
        if write:
            written.add(number)
    return len(keys)


def _loose(values: pl.Series, type: DataType) -> pl.Series:
    """Equal wherever a collation might find the values equal."""
    return equality_key(values.str.strip_chars_end(" ") if type.kind in TEXTS else values, type, _ANY_COLLATION)
