"""Finds the commonest problems of a conversion for a whole column, so that a file of bad rows is not slow."""

import polars as pl

from ssisdb.datatypes.columns import repeated
from ssisdb.datatypes.families import INTEGERS, NUMBERS, TEMPORALS
from ssisdb.datatypes.locales import US_ENGLISH, locale_of
from ssisdb.datatypes.number_kernels import words
from ssisdb.datatypes.parsing import BLANKS, number_shape
from ssisdb.datatypes.rowwise import put, worth_a_kernel
from ssisdb.datatypes.text_kernels import fitting_text
from ssisdb.datatypes.types import DataType, Kind


def surely_invalid(text: pl.Series, left: pl.Series, target: DataType, locale_id: int, fast_parse: bool) -> pl.Series:
    """Return the mask of the texts, among those `left` to decide, that do not even have the shape of a value."""
    invalid = repeated(False, len(text))
    if target.kind in NUMBERS:
        invalid = left & words(text, locale_of(US_ENGLISH if fast_parse and target.kind in INTEGERS else locale_id))
    shape, rows = _shape(target, locale_id, fast_parse), (left & ~invalid).arg_true()
    if shape is None or not worth_a_kernel(len(rows), len(text)):
        return invalid
    return put(invalid, rows, ~text.gather(rows).str.strip_chars(BLANKS).str.contains(shape))


def _shape(target: DataType, locale_id: int, fast_parse: bool) -> str | None:
    if target.kind in TEMPORALS:
        return r"^(?:T?\d|[^\W\d_]{3,12}[-/., ]{1,3}\d)"
    if target.kind is Kind.GUID:
        return r"^\{?[0-9A-Fa-f-]{36}\}?$"
    if target.kind in NUMBERS and not fast_parse:
        return f"^(?:{number_shape(locale_of(locale_id))})$"
    if target.kind is Kind.BOOL:
        return f"^(?:(?i:true|false)|{number_shape(locale_of(locale_id))})$"
    return None


def cut_to_fit(text: pl.Series, target: DataType) -> tuple[pl.Series, pl.Series]:
    """Return what certainly is left of each text in a string of limited length, and the mask of those cut."""
    kept = fitting_text(text.str.head(target.length), target)
    return kept, kept.str.len_bytes() < text.str.len_bytes()
