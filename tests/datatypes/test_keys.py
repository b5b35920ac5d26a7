import polars as pl
import pytest

from ssisdb.datatypes.collation import ComparisonFlags, collation_key, fold
from ssisdb.datatypes.keys import equality_key, sort_key
from tests.support.sample_values import TYPES, sample_values

TEXT = TYPES["WSTR,60"]


def test_strings_sort_as_in_windows():
    words = ["", " ", "_a", "1", "a", "A", "á", "a ", "ab", "b", "B", "coop", "co-op", "cop", "ss", "ßa", "z", "я"]
    assert sorted(set(words), key=collation_key) == words


@pytest.mark.parametrize("flags", [0, *ComparisonFlags, 7])
@pytest.mark.parametrize("kept", [bool, str.isprintable, str.isalnum, str.isascii])
def test_columns_get_the_keys_of_their_values(flags, kept):
    values = [value for value in sample_values(TEXT, 800) if not value or kept(value)]
    column, present = pl.Series(values), [value for value in values if value is not None]
    assert sort_key(column, TEXT, flags).to_list() == [None if v is None else collation_key(v, flags) for v in values]
    assert equality_key(column, TEXT, flags).to_list() == [None if v is None else fold(v, flags) for v in values]
    assert len({collation_key(v, flags) for v in present}) == len({fold(v, flags) for v in present})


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
