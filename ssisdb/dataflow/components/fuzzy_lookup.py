"""Fuzzy Lookup: the reference rows most like each row, by edit distance. SSIS's own scoring is not published."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.database.component import DatabaseComponent, position_of
from ssisdb.dataflow.database.reference import Matches, comparable, read_all
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.keys import equality_key
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError, Unsupported

_CODES = ConversionCodes(invalid=0xC0209029, truncated=0xC020902A, overflow=0xC0209029)
_EXACT = 1  # JoinType
_SCORES_AT_ONCE = 2_000_000
_NEARLY_ONE = np.float32(0.9875)  # for values that differ only in delimiters or the order of their words
_RIVALS = 5  # how many of the best matches share the confidence

Scores = NDArray[np.float32]
_Match = tuple[
    int, int | None, float, float, tuple[float, ...]
]  # row, reference row, similarity, confidence, by column


class ColumnType(IntEnum):
    COPY = 0
    SIMILARITY = 1
    CONFIDENCE = 2
    COLUMN_SIMILARITY = 3


class _Texts:
    """A column's values as they are, by their words, and by their sorted words."""

    def __init__(self, values: pl.Series, column: Column, delimiters: str) -> None:
        folded = equality_key(values.fill_null(""), column.type, column.properties.integer("FuzzyComparisonFlags", 1))
        spaced = folded.str.replace_many(list(delimiters), [" "]) if delimiters else folded
        words = spaced.str.extract_all(r"[^ ]+")
        self.forms = [form.to_numpy() for form in (folded, words.list.join(" "), words.list.sort().list.join(" "))]

    def scores(self, rows: NDArray[Any], other: "_Texts", other_rows: NDArray[Any]) -> Scores:
        in_order, in_any_order = (
            process.cdist(mine[rows], theirs[other_rows], scorer=Levenshtein.normalized_similarity, workers=-1)
            for mine, theirs in zip(self.forms[1:], other.forms[1:], strict=True)
        )
        scores: Scores = np.maximum(in_order, in_any_order)
        perfect = np.nonzero(scores == 1)
        different = self.forms[0][rows[perfect[0]]] != other.forms[0][other_rows[perfect[1]]]
        scores[perfect[0][different], perfect[1][different]] = _NEARLY_ONE
        return scores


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
        self._texts = [self._texts_of(self._reference_values(column), column) for column in self._fuzzy]
        self._groups = _groups([self._reference_values(column) for column in self._exact], self._reference.height)

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        texts = [self._texts_of(batch[key(column)], column) for column in self._fuzzy]
        exact = [equality_key(batch[key(column)], column.type) for column in self._exact]
        found: list[_Match] = []
        for group, rows in _groups(exact, batch.height).items():
            candidates = self._groups.get(group, rows[:0])
            step = max(_SCORES_AT_ONCE // max(len(candidates), 1), 1)
            for start in range(0, len(rows), step):
                self.flow.cancellation.check()
                found += self._best(texts, rows[start : start + step], candidates)
        found.sort(key=lambda match: match[0])
        self._send_matches(batch, found)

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

    def _texts_of(self, values: pl.Series, column: Column) -> _Texts:
        return _Texts(values, column, self.properties.text("Delimiters"))

    def _best(self, texts: list[_Texts], rows: NDArray[Any], candidates: NDArray[Any]) -> Iterator[_Match]:
        nothing = (None, 0.0, 0.0, (0.0,) * len(texts))
        if not len(candidates):
            yield from ((int(row), *nothing) for row in rows)
            return
        by_column = [mine.scores(rows, theirs, candidates) for mine, theirs in zip(texts, self._texts, strict=True)]
        whole = sum(by_column[1:], by_column[0]) / len(by_column)
        for column, scores in zip(self._fuzzy, by_column, strict=True):
            whole[scores < _threshold(column.properties.text("MinSimilarity"))] = 0
        whole[whole < _threshold(self.properties.text("MinSimilarity"))] = 0
        wanted = max(self.properties.integer("MaxOutputMatchesPerInput", 1), 1)
        kept = min(max(wanted, _RIVALS), len(candidates))
        cutoffs = np.partition(whole, -kept, axis=1)[:, -kept]
        for at, row in enumerate(rows.tolist()):
            near = np.flatnonzero((whole[at] >= cutoffs[at]) & (whole[at] > 0))
            best = near[np.argsort(-whole[at, near], kind="stable")][:kept]
            # A close rival takes much of the confidence; a distant one, or any beside an exact match, takes none.
            weights = whole[at, best].astype(np.float64) ** 16
            if len(best) and weights[0] == 1:
                weights = np.floor(weights)
            for place, weight in zip(best[:wanted].tolist(), weights.tolist(), strict=False):
                columns = tuple(float(scores[at, place]) for scores in by_column)
                yield row, int(candidates[place]), float(whole[at, place]), weight / weights.sum(), columns
            if not len(best):
                yield row, *nothing

    def _send_matches(self, batch: pl.DataFrame, found: list[_Match]) -> None:
        rows, reference_rows, similarity, confidence, by_column = zip(*found, strict=True)
        source, matches = batch[list(rows)], Matches(self._reference, pl.Series(reference_rows, dtype=pl.UInt32))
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


def _threshold(text: str) -> np.float32:
    try:
        return np.float32(text.replace(",", ".") or 0)
    except ValueError:
        raise SsisError(f"The property MinSimilarity cannot be {text!r}.", 0xC0017004) from None


def _groups(columns: list[pl.Series], height: int) -> dict[tuple[object, ...], NDArray[Any]]:
    """The rows that agree in every exactly joined column."""
    if not columns:
        return {(): np.arange(height)}
    groups = defaultdict(list)
    for row, values in enumerate(zip(*columns, strict=True)):
        groups[values].append(row)
    return {values: np.array(rows) for values, rows in groups.items()}
