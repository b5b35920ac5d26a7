"""The reference rows of a Lookup or a Slowly Changing Dimension: read whole, or asked for key by key."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import polars as pl

from ssisdb.connections.blocks import block_of
from ssisdb.connections.database import Database
from ssisdb.connections.link import Argument, Block, DatabaseError, Parameter
from ssisdb.connections.statement import parse_statement
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Flow
from ssisdb.dataflow.database.component import position_of
from ssisdb.datatypes.collation import ComparisonFlags
from ssisdb.datatypes.columns import nulls, to_python
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.families import BINARIES, DECIMALS, TEXTS
from ssisdb.datatypes.keys import equality_key
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError

_KEYS_AT_ONCE = 256
_MAX_PARAMETERS = 2000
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
        self._join = (plain[1], re.findall(_KEY_TEST, plain[2], re.IGNORECASE)) if plain and self._by_equality else None

    def find(self, batch: pl.DataFrame) -> Matches:
        keys = pl.DataFrame({str(at): batch[key(column)] for at, column in enumerate(self._columns)})
        if self._statement.may_write or not self._columns:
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
        self, batch: pl.DataFrame, flow: Flow, leads_to_write: Callable[[pl.DataFrame, Matches], pl.Series]
    ) -> Iterator[tuple[int, pl.DataFrame, Matches]]:
        """For a flow that writes the reference table: yield parts of the batch, each with its offset, such that every
        row sees what the rows before it caused to be written."""
        flow.settle()
        matches = self.find(batch)
        cuts = self._cuts(batch, leads_to_write(batch, matches))
        yield 0, batch.head(cuts[0]), replace(matches, rows=matches.rows.head(cuts[0]))
        for start, end in zip(cuts, cuts[1:], strict=False):
            flow.settle()
            yield start, batch[start:end], self.find(batch[start:end])

    def _cuts(self, batch: pl.DataFrame, writes: pl.Series) -> list[int]:
        """The end of each part. No key that leads to a write comes twice in one."""
        if not writes.any():
            return [batch.height]
        if not self._by_equality:  # Any write may change any answer.
            return list(range(writes.arg_true()[0] + 1, batch.height + 1))
        keys = pl.DataFrame(
            {str(at): _loose(batch[key(column)], column.type) for at, column in enumerate(self._columns)}
        )
        repeats = (
            keys.with_columns(writes=writes)
            .with_row_index("row")
            .select("row", before=pl.when(pl.col("writes").any()).then(pl.col("row").shift()).over(keys.columns))
            .drop_nulls()
        )
        cuts = [0]
        for row, before in repeats.iter_rows():
            if before >= cuts[-1]:
                cuts.append(row)
        return [*cuts[1:], batch.height]

    def _together(self, keys: pl.DataFrame) -> Matches | None:
        """Join the reference query to a list of keys."""
        if self._join is None or keys.height == 1 or not self._database.link.joins_values:
            return None
        source, names = self._join
        columns = [to_python(values, column.type) for values, column in zip(keys, self._columns, strict=True)]
        types = [column.type for column in self._columns]
        rows = list(zip(*columns, strict=True))
        most = min(_KEYS_AT_ONCE, 1 << (_MAX_PARAMETERS // len(types)).bit_length() - 1)
        blocks, numbers = [], []
        for start in range(0, len(rows), most):
            some = rows[start : start + most]
            size = 1 << (len(some) - 1).bit_length()  # Few different texts, because the server compiles each.
            some += [(None,) * len(types)] * (size - len(some))
            parameters = [Parameter(type, value) for row in some for type, value in zip(types, row, strict=True)]
            try:
                block = joined(self._database.read(_join_text(source, names, size), parameters))
            except DatabaseError:
                self._join = None  # The plain query will either work, or fail with a message that the user knows.
                return None
            numbers.append(block.columns[0] + start)
            blocks.append(Block(block.fields[1:], block.columns[1:]))
        firsts = pl.concat(numbers).rename("key").to_frame().with_row_index("row").unique("key", keep="first")
        found = pl.Series(dtype=pl.UInt32).clear(keys.height)
        return Matches(joined(blocks), found.scatter(firsts["key"], firsts["row"]) if firsts.height else found)

    def _one_by_one(self, keys: pl.DataFrame, runs: int) -> Matches:
        arguments = [Argument(column.type, values) for values, column in zip(keys, self._columns, strict=True)]
        with self._database.use(writes=self._statement.may_write) as link:
            outcomes = link.execute_each(self._statement, arguments, runs, stop=True)
        for error in outcomes.errors.values():
            raise error
        places = {run: at for at, run in enumerate(outcomes.first_rows)}
        reference = block_of(outcomes.fields, list(outcomes.first_rows.values())) if places else None
        return Matches(reference, pl.Series([places.get(run) for run in range(runs)], dtype=pl.UInt32))


def _join_text(source: str, names: Sequence[str], size: int) -> str:
    rows = ", ".join(f"({number}{', ?' * len(names)})" for number in range(size))
    columns = "".join(f", [k{at}]" for at in range(len(names)))
    tests = " AND ".join(f"[refTable].{name} = [keys].[k{at}]" for at, name in enumerate(names))
    keys = f"(VALUES {rows}) [keys] ([n]{columns})"
    return f"SELECT [keys].[n], [refTable].* FROM {keys} JOIN ({source}\n) [refTable] ON {tests}"


def _loose(values: pl.Series, type: DataType) -> pl.Series:
    """Equal wherever a collation might find the values equal."""
    return equality_key(values.str.strip_chars_end(" ") if type.kind in TEXTS else values, type, _ANY_COLLATION)
