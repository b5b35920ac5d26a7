"""Finds the reference rows most like each row, by edit distance. SSIS's own scoring is not published."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

_SCORES_AT_ONCE = 2_000_000
_SCORES_FOR_THREADS = 50_000  # Fewer take less time than threads take to start.
_NEARLY_ONE = np.float32(0.9875)  # for values that differ only in delimiters or the order of their words
_RIVALS = 5  # how many of the best matches share the confidence

Scores = NDArray[np.float32]
Rows = NDArray[np.int64]


class Match(NamedTuple):
    reference_row: int | None
    similarity: float
    confidence: float
    by_column: tuple[float, ...]


@dataclass(frozen=True)
class Rules:
    delimiters: str
    wanted: int  # matches for each row, at most
    least: float  # similarity
    least_by_column: Sequence[float]


class _Texts:
    """A column's values as they are, by their words, and by their sorted words."""

    def __init__(self, values: pl.Series, delimiters: str) -> None:
        spaced = values.str.replace_many(list(delimiters), [" "]) if delimiters else values
        words = spaced.str.extract_all(r"[^ ]+")
        forms = (values, words.list.join(" "), words.list.sort().list.join(" "))
        self._whole, self._in_order, self._sorted = (form.to_numpy() for form in forms)
        self._one_order = bool((forms[1] == forms[2]).all())

    def scores(self, rows: Rows, other: "_Texts", other_rows: Rows) -> Scores:
        scores = _similarities(self._in_order[rows], other._in_order[other_rows])
        if not (self._one_order and other._one_order):
            np.maximum(scores, _similarities(self._sorted[rows], other._sorted[other_rows]), out=scores)
        mine, theirs = np.divmod(np.flatnonzero(scores == 1), len(other_rows))
        different = self._whole[rows[mine]] != other._whole[other_rows[theirs]]
        scores[mine[different], theirs[different]] = _NEARLY_ONE
        return scores


class SimilarityIndex:
    """Rows are given as their columns: texts without NULLs for the fuzzy joins, and keys for the exact ones."""

    def __init__(self, fuzzy: Sequence[pl.Series], exact: Sequence[pl.Series], rules: Rules) -> None:
        self._rules = rules
        self._kept = max(rules.wanted, _RIVALS)
        self._texts = [_Texts(values, rules.delimiters) for values in fuzzy]
        self._equals = _groups([*exact, *fuzzy])
        self._candidates: dict[tuple[object, ...], Rows] = {
            values: np.array(rows) for values, rows in (_groups(exact) if exact else {(): range(len(fuzzy[0]))}).items()
        }
        self._nothing = [Match(None, 0.0, 0.0, (0.0,) * len(fuzzy))]

    def matches(
        self, fuzzy: Sequence[pl.Series], exact: Sequence[pl.Series], pause: Callable[[], None]
    ) -> list[list[Match]]:
        """Each row's matches, best first. `pause` is called now and then, and may raise."""
        alike, found = _groups([*exact, *fuzzy]), [self._nothing] * len(fuzzy[0])
        unsettled = defaultdict(list)
        for values, rows in alike.items():
            equals = self._equals.get(values, [])[: self._kept]
            if len(equals) >= self._rules.wanted:
                ones = (1.0,) * len(fuzzy)
                found[rows[0]] = [Match(row, 1.0, 1 / len(equals), ones) for row in equals[: self._rules.wanted]]
            elif len(self._candidates.get(values[: len(exact)], ())):
                unsettled[values[: len(exact)]].append(rows[0])
        texts = [_Texts(values, self._rules.delimiters) for values in fuzzy]
        for group, rows in unsettled.items():
            candidates = self._candidates[group]
            step = max(_SCORES_AT_ONCE // len(candidates), 1)
            for start in range(0, len(rows), step):
                pause()
                some = rows[start : start + step]
                for row, best in zip(some, self._best(texts, np.array(some), candidates), strict=True):
                    found[row] = best
        for first, *others in alike.values():
            for row in others:
                found[row] = found[first]
        return found

    def _best(self, texts: Sequence[_Texts], rows: Rows, candidates: Rows) -> Iterator[list[Match]]:
        by_column = [mine.scores(rows, theirs, candidates) for mine, theirs in zip(texts, self._texts, strict=True)]
        whole = sum(by_column[1:], by_column[0]) / len(by_column)
        for least, scores in zip(self._rules.least_by_column, by_column, strict=True):
            if least:
                whole[scores < np.float32(least)] = 0
        places, best = _highest(whole, min(self._kept, len(candidates)))
        best[best < np.float32(self._rules.least)] = 0
        # A close rival takes much of the confidence; a distant one, or any beside an exact match, takes none.
        weights = best.astype(np.float64) ** 16
        weights = np.where(weights[:, :1] == 1, np.floor(weights), weights)
        at, rank = np.nonzero(best[:, : self._rules.wanted])
        chosen = places[at, rank]
        matches = map(
            Match,
            candidates[chosen].tolist(),
            best[at, rank].tolist(),
            (weights[at, rank] / weights.sum(axis=1)[at]).tolist(),
            zip(*(scores[at, chosen].tolist() for scores in by_column), strict=True),
        )
        for count in np.bincount(at, minlength=len(rows)).tolist():
            yield list(islice(matches, count)) or self._nothing


def _highest(scores: NDArray[Any], count: int) -> tuple[Rows, Scores]:
    """The places and values of each row's highest scores, the earlier of equals first. This spoils `scores`."""
    rows, places, values = np.arange(len(scores)), [], []
    for _ in range(count):
        places.append(scores.argmax(axis=1))
        values.append(scores[rows, places[-1]])
        scores[rows, places[-1]] = -1
    return np.stack(places, axis=1), np.stack(values, axis=1)


def _similarities(texts: NDArray[Any], others: NDArray[Any]) -> Scores:
    workers = -1 if len(texts) * len(others) >= _SCORES_FOR_THREADS else 1
    scores: Any = process.cdist(texts, others, scorer=Levenshtein.normalized_similarity, workers=workers)
    return np.asarray(scores, np.float32)


def _groups(columns: Sequence[pl.Series]) -> dict[tuple[object, ...], list[int]]:
    """The rows that agree in every column."""
    groups = defaultdict(list)
    for row, values in enumerate(zip(*columns, strict=True)):
        groups[values].append(row)
    return groups
