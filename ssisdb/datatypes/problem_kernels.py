"""Finds the commonest problems of a conversion for a whole column, so that a file of bad rows is not slow."""

import polars as pl

from ssisdb.datatypes.columns import only_where
from ssisdb.datatypes.families import NUMBERS, STRINGS, TEMPORALS
from ssisdb.datatypes.locales import locale_of
from ssisdb.datatypes.parsing import BLANKS, number_shape
from ssisdb.datatypes.text_kernels import fitting_text
from ssisdb.datatypes.types import DataType, Kind


def surely_invalid(text: pl.Series, target: DataType, locale_id: int, fast_parse: bool) -> pl.Series | None:
    """Return the mask of the texts that do not even have the shape of a value."""
    if target.kind in TEMPORALS:
        shape = r"^(?:T?\d|[^\W\d_]{3,12}[-/., ]{1,3}\d)"
    elif target.kind is Kind.GUID:
        shape = r"^\{?[0-9A-Fa-f-]{36}\}?$"
    elif target.kind in NUMBERS and not fast_parse:
        shape = f"^(?:{number_shape(locale_of(locale_id))})$"
    elif target.kind is Kind.BOOL:
        shape = f"^(?:(?i:true|false)|{number_shape(locale_of(locale_id))})$"
    else:
        return None
    return ~text.str.strip_chars(BLANKS).str.contains(shape)


def truncated(text: pl.Series, target: DataType) -> pl.Series | None:
    """Return what is left of the texts that are merely too long, and NULL for the others."""
    if target.kind not in STRINGS or not target.length:
        return None
    cut = fitting_text(text.str.head(target.length), target)
    return only_where(text.str.len_chars() > target.length, cut)
