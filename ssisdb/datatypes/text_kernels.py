"""Measures whole columns of text as Windows does."""

from functools import cache

import polars as pl

from ssisdb.datatypes.code_pages import codec_name, single_byte_characters
from ssisdb.datatypes.columns import only_where
from ssisdb.datatypes.families import STRINGS
from ssisdb.datatypes.types import DataType, Kind

BEYOND_UTF16_UNIT = "[\U00010000-\U0010ffff]"


def is_ascii(text: pl.Series) -> bool:
    return text.str.len_bytes().equals(text.str.len_chars())


def longest(text: pl.Series) -> int:
    """Return the greatest length in UTF-8 bytes."""
    length = text.str.len_bytes().max()
    return length if isinstance(length, int) else 0


def has_surrogate_pairs(text: pl.Series, characters: pl.Series | None = None) -> bool:
    """In UTF-8 only their characters take four bytes, and a search for the first is far quicker than a pattern."""
    if characters is None:
        characters = text.str.len_chars()
    sizes = text.str.len_bytes()
    if characters.equals(sizes) or not (possible := sizes - characters >= 3).any():
        return False
    joined: bytes = text.filter(possible).str.join("").cast(pl.Binary).item()
    return any(lead in joined for lead in range(0xF0, 0xF5))


def utf16_lengths(text: pl.Series) -> pl.Series:
    characters = text.str.len_chars()
    if not has_surrogate_pairs(text, characters):
        return characters
    return characters + text.str.count_matches(BEYOND_UTF16_UNIT)


def any_of(characters: str, *, negated: bool = False) -> str:
    """Return the character class for a Polars regular expression."""
    return f"[{'^' * negated}" + "".join(f"\\x{{{ord(character):x}}}" for character in characters) + "]"


@cache
def _outside(code_page: int) -> str:
    return any_of(single_byte_characters(code_page), negated=True)


def fitting_text(text: pl.Series, target: DataType) -> pl.Series:
    """Return the values that certainly fit the type, and NULL for the others."""
    in_code_page = target.kind in (Kind.STR, Kind.TEXT)
    in_utf8 = in_code_page and codec_name(target.code_page) == "utf-8"
    if in_code_page and not in_utf8 and not is_ascii(text):
        text = only_where(~text.str.contains(_outside(target.code_page)), text)
    if target.kind not in STRINGS or not target.length or longest(text) <= target.length:
        return text
    return only_where((text.str.len_bytes() if in_utf8 else utf16_lengths(text)) <= target.length, text)


def in_case(text: pl.Series, *, upper: bool) -> pl.Series:
    """Change the case, leaving NULL where Polars and Windows may differ."""
    result = text.str.to_uppercase() if upper else text.str.to_lowercase()
    if is_ascii(text):
        return result
    # Unicode makes ß two letters and lowers Σ by its place; Windows maps one character to one.
    return only_where((result.str.len_chars() == text.str.len_chars()) & ~text.str.contains("Σ", literal=True), result)
