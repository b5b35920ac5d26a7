import random

import polars as pl
import pytest

from ssisdb.datatypes.collation import ComparisonFlags, collation_key, fold
from ssisdb.datatypes.keys import TextKey, equality_key, letter_key
from tests.support.sample_values import TYPES, sample_values

TEXT = TYPES["WSTR,60"]


def text_key(texts, flags):
    values = equality_key(pl.Series(texts, dtype=pl.String), TEXT, flags)
    return TextKey(values, letter_key(values, flags), flags)


def assert_ordered_as_one_by_one(texts, flags):
    """Short and long batches take different ways to their letters, and must agree."""
    short, long = text_key(texts[:20], flags), text_key(texts[20:], flags)
    keys = TextKey(pl.concat([short.texts, long.texts]), pl.concat([short.letters, long.letters]), flags)
    expected = [collation_key(text, flags) for text in texts]
    assert [expected[at] for at in keys.sortable().arg_sort()] == sorted(expected)
    assert keys.sortable().n_unique() == len(set(expected))
    backwards = text_key(texts[::-1], flags)
    assert keys.less(backwards).to_list() == [a < b for a, b in zip(expected, expected[::-1], strict=True)]
    for text, bound in zip(texts[:20], expected, strict=False):
        assert keys.less(text_key([text], flags)).to_list() == [key < bound for key in expected]


def test_strings_sort_as_in_windows():
    words = ["", " ", "_a", "1", "a", "A", "á", "a ", "ab", "b", "B", "coop", "co-op", "cop", "ss", "ßa", "z", "я"]
    assert sorted(set(words), key=collation_key) == words


@pytest.mark.parametrize("flags", [0, *ComparisonFlags, 7])
@pytest.mark.parametrize("kept", [bool, str.isprintable, str.isalnum, str.isascii])
def test_columns_get_the_keys_of_their_values(flags, kept):
    values = [value for value in sample_values(TEXT, 800) if not value or kept(value)]
    column, present = pl.Series(values), [value for value in values if value is not None]
    assert_ordered_as_one_by_one(present + [value.swapcase() for value in present], flags)
    assert text_key(values, flags).sortable().is_null().equals(column.is_null())
    assert equality_key(column, TEXT, flags).to_list() == [None if v is None else fold(v, flags) for v in values]
    assert len({collation_key(v, flags) for v in present}) == len({fold(v, flags) for v in present})


@pytest.mark.parametrize("flags", [0, ComparisonFlags.IGNORE_CASE, ComparisonFlags.PUNCTUATION_AS_SYMBOLS])
def test_long_texts_that_differ_late_are_ordered_as_one_by_one(flags):
    source = random.Random(flags)
    pieces = ["a" * 63, "A" * 63, "é" * 63, "ß" * 32, "-" * 70, "a", "B", "_", "\t", "e\u0301", "é", "€"]
    texts = ["".join(source.choices(pieces, k=source.randint(0, 7))) for _ in range(600)]
    texts += [text + "a" for text in texts]
    assert_ordered_as_one_by_one(texts, flags)


@pytest.mark.parametrize(
    ("flag", "one", "other"),
    [
        (ComparisonFlags.IGNORE_CASE, "École", "éCOLE"),
        (ComparisonFlags.IGNORE_NONSPACING, "école", "ecole"),
        (ComparisonFlags.IGNORE_SYMBOLS, "New York!", "NewYork"),
        (ComparisonFlags.IGNORE_KANA, "あ", "ア"),
        (ComparisonFlags.IGNORE_WIDTH, "Ａ", "A"),
    ],
)
def test_each_flag_ignores_its_own_difference(flag, one, other):
    assert [other_flag for other_flag in ComparisonFlags if fold(one, other_flag) == fold(other, other_flag)] == [flag]
