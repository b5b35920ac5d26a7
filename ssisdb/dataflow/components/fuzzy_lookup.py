"""Fuzzy Lookup: adds the columns of the reference rows most like each row, and their scores."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from enum import IntEnum

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.database.component import DatabaseComponent, position_of
from ssisdb.dataflow.database.reference import Matches, comparable, read_all
from ssisdb.dataflow.database.similarity import Match, Rules, SimilarityIndex
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.keys import equality_key
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError, Unsupported

_CODES = ConversionCodes(invalid=0xC0209029, truncated=0xC020902A, overflow=0xC0209029)
_EXACT = 1  # JoinType


class ColumnType(IntEnum):
    COPY = 0
    SIMILARITY = 1
    CONFIDENCE = 2
    COLUMN_SIMILARITY = 3


class FuzzyLookup(DatabaseComponent):
    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        if not self.properties.text("ReferenceTableName").strip():
            yield Unsupported(
                "A Fuzzy Lookup on a stored match index",
                "A Fuzzy Lookup cannot read SSIS's match index. Choose the reference table, with 'Generate new index'.",
            )
        if not self._joined(fuzzy=True):
            yield SsisError("No text column has a fuzzy join.", 0xC0208345)

    def start(self) -> None:
        with closing(self):
            table = self.connect().link.name(self.text("ReferenceTableName"))
            self._reference = read_all(self.database, f"SELECT * FROM {table}")
        self._fuzzy, self._exact = self._joined(fuzzy=True), self._joined(fuzzy=False)
        rules = Rules(
            self.properties.text("Delimiters"),
            max(self.properties.integer("MaxOutputMatchesPerInput", 1), 1),
            _threshold(self.properties),
            [_threshold(column.properties) for column in self._fuzzy],
        )
        fuzzy = [_folded(self._reference_values(column), column) for column in self._fuzzy]
        self._index = SimilarityIndex(fuzzy, [self._reference_values(column) for column in self._exact], rules)

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        fuzzy = [_folded(batch[key(column)], column) for column in self._fuzzy]
        exact = [equality_key(batch[key(column)], column.type) for column in self._exact]
        found = self._index.matches(fuzzy, exact, self.flow.cancellation.check)
        rows = [row for row, matches in enumerate(found) for _ in matches]
        self._send_matches(batch[rows], [match for matches in found for match in matches])

    def _joined(self, *, fuzzy: bool) -> list[Column]:
        return [
            column
            for column in self.input.columns
            if column.properties.text("JoinToReferenceColumn")
            and fuzzy == (column.type.kind in TEXTS and column.properties.integer("JoinType", 2) != _EXACT)
        ]

    def _reference_values(self, column: Column) -> pl.Series:
        at = position_of(column.properties.text("JoinToReferenceColumn"), self._reference.fields, "The reference")
        return comparable(self._reference.columns[at], self._reference.fields[at].type, column.type)[0]

    def _send_matches(self, source: pl.DataFrame, found: Sequence[Match]) -> None:
        reference_rows, similarity, confidence, by_column = zip(*found, strict=True)
        matches = Matches(self._reference, pl.Series(reference_rows, dtype=pl.UInt32))
        columns, faults = {}, []
        for column in self.output.columns:
            kind = column.properties.choice("ColumnType", ColumnType.COPY)
            lineage_id = column.properties.integer("SourceInputColumnLineageID")
            if kind is ColumnType.COLUMN_SIMILARITY:
                at = next((at for at, one in enumerate(self._fuzzy) if one.lineage_id == lineage_id), None)
                scores = (
                    [float(match is not None) for match in reference_rows]
                    if at is None
                    else [one[at] for one in by_column]
                )
                values = pl.Series(scores, dtype=pl.Float32)
            elif kind is not ColumnType.COPY:
                values = pl.Series(similarity if kind is ColumnType.SIMILARITY else confidence, dtype=pl.Float32)
            elif name := column.properties.text("CopyFromReferenceColumn"):
                values, problems = convert_column(*matches.column(name), column, _CODES, self.locale_id)
                faults += problems
            else:
                values = source[key(lineage_id)]
            columns[key(column)] = values
        self.send(self.screen(pl.DataFrame(columns), faults))


def _folded(values: pl.Series, column: Column) -> pl.Series:
    return equality_key(values.fill_null(""), column.type, column.properties.integer("FuzzyComparisonFlags", 1))


def _threshold(properties: Properties) -> float:
    text = properties.text("MinSimilarity")
    try:
        return float(text.replace(",", ".") or 0)
    except ValueError:
        raise SsisError(f"The property MinSimilarity cannot be {text!r}.", 0xC0017004) from None
