import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from ssisdb.dataflow.database.similarity import Rules, SimilarityIndex

WORDS = st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=9)


@given(WORDS, WORDS, st.integers(1, 7), st.sampled_from([0, 0.5]))
def test_each_row_gets_the_best_matches_and_the_earlier_of_equals(reference, rows, wanted, least):
    index = SimilarityIndex([pl.Series(reference)], [], Rules("", wanted, least, [0]))
    for row, matches in zip(rows, index.matches([pl.Series(rows)], [], lambda: None), strict=True):
        scores = [Levenshtein.normalized_similarity(row, known) for known in reference]
        ranked = sorted((at for at, score in enumerate(scores) if score and score >= least), key=lambda at: -scores[at])
        assert [match.reference_row for match in matches] == (ranked[:wanted] or [None])
        weights = [scores[at] == 1 if row in reference else scores[at] ** 16 for at in ranked[: max(wanted, 5)]]
        for match, at, weight in zip(matches, ranked, weights, strict=False):
            expected = scores[at], scores[at], weight / sum(weights)
            assert (match.similarity, *match.by_column, match.confidence) == pytest.approx(expected, rel=1e-4)
