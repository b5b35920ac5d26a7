"""Computes the string functions over whole columns, under the contract of `kernels`."""

from collections.abc import Callable

import polars as pl

from ssisdb.datatypes.columns import only_where, stretched
from ssisdb.datatypes.families import INTEGER_BITS, STRINGS
from ssisdb.datatypes.number_kernels import magnitude, within
from ssisdb.datatypes.text_kernels import (
    BEYOND_UTF16_UNIT,
    has_surrogate_pairs,
    in_case,
    longest,
    utf16_lengths,
)
from ssisdb.expressions.nodes import Apply

_MAX_COUNT = 2**31 - 1
_MAX_REPEATED_BYTES = 8000
_MAX_OCCURRENCE = 20
_MOSTLY_UNREAD = 20  # Cutting off the rest of so long a text costs less than checking its characters.


def _in_units(text: pl.Series) -> pl.Series:
    """Return the values in which Polars' characters are UTF-16 units."""
    if not has_surrogate_pairs(text):
        return text
    return only_where(~text.str.contains(BEYOND_UTF16_UNIT), text)


def _count(numbers: pl.Series, least: int = 0, greatest: int = _MAX_COUNT) -> pl.Series:
    return within(numbers.cast(pl.Int64, strict=False), least, greatest)


def _constant(values: pl.Series) -> str:
    """Return the one string that stands for every row, or "" if it varies."""
    return str(values[0]) if len(values) == 1 else ""


def _left(node: Apply, text: pl.Series, count: pl.Series) -> pl.Series:
    return _in_units(pl.select(pl.lit(text).str.head(pl.lit(_count(count)))).to_series())


def _right(node: Apply, text: pl.Series, count: pl.Series) -> pl.Series:
    return _in_units(pl.select(pl.lit(text).str.tail(pl.lit(_count(count)))).to_series())


def _substring(node: Apply, text: pl.Series, start: pl.Series, count: pl.Series) -> pl.Series:
    start, count = _count(start, 1) - 1, _count(count)
    if (end := magnitude(start) + magnitude(count)) * _MOSTLY_UNREAD < longest(text):
        text = text.str.head(end)
    result = pl.select(pl.lit(_in_units(text)).str.slice(pl.lit(start), pl.lit(count))).to_series()
    return only_where(count.is_not_null(), result) if count.has_nulls() else result


def _length(node: Apply, text: pl.Series) -> pl.Series | None:
    return utf16_lengths(text).cast(pl.Int32) if node.operands[0].type.kind in STRINGS else None


def _find_string(node: Apply, text: pl.Series, wanted: pl.Series, occurrence: pl.Series) -> pl.Series | None:
    if len(occurrence) > 1 or not 1 <= occurrence[0] <= _MAX_OCCURRENCE or len(text) < len(wanted):
        return None
    rest, position = _in_units(text), pl.Series([0])
    known = rest.is_not_null() & (wanted != "")
    for number in range(occurrence[0]):
        step = rest.str.find(pl.lit(wanted), literal=True)
        position = position + step + 1
        if number + 1 < occurrence[0]:
            rest = rest.str.slice(pl.lit(step.cast(pl.Int64) + 1))
    return only_where(known, position.fill_null(0).cast(pl.Int32))


def _replace(node: Apply, text: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series | None:
    if longest(text) * longest(new) > _MAX_REPEATED_BYTES**2:
        return None
    if _constant(old) and len(new) == 1:
        return text.str.replace_all(old[0], new[0], literal=True)
    parts = stretched(text, max(len(text), len(old), len(new))).str.split(pl.lit(old))
    return only_where(old != "", parts.list.join(pl.lit(new)))


def _code_point(node: Apply, text: pl.Series) -> pl.Series:
    first = text.str.head(1)
    codes = {character: node.function(character) for character in first.drop_nulls().unique()}
    return first.replace_strict(codes, default=None, return_dtype=pl.UInt16)


def _hex(node: Apply, numbers: pl.Series) -> pl.Series:
    size = INTEGER_BITS[node.operands[0].type.kind] // 8
    padded = numbers.fill_null(0).to_numpy().astype(f">u{size}").tobytes().hex(" ", size).upper()
    text = pl.Series([padded]).str.split(" ").explode().str.strip_chars_start("0").str.zfill(1)
    return only_where(numbers.is_not_null(), text)


def _replicate(node: Apply, text: pl.Series, count: pl.Series) -> pl.Series | None:
    count = _count(count, 0, _MAX_REPEATED_BYTES // max(longest(text), 1))
    if len(text) > 1:
        repeated = pl.select(pl.lit(text).repeat_by(pl.lit(count)).list.join("")).to_series()
        return only_where(text.is_not_null(), repeated)
    return pl.select(pl.lit(text[0] * _MAX_REPEATED_BYTES).str.head(pl.lit(count * len(text[0])))).to_series()


def _reverse(node: Apply, text: pl.Series) -> pl.Series:
    # Polars reverses graphemes, such as a letter with its accent, or CR LF.
    return only_where(~text.str.contains("[^ -\u02ff]"), text).str.reverse()


def _token(node: Apply, text: pl.Series, delimiters: pl.Series, number: pl.Series) -> pl.Series | None:
    if not _constant(delimiters):
        return None
    index = _count(number, 1) - 1
    found = pl.select(pl.lit(_tokens(text, delimiters[0])).list.get(pl.lit(index), null_on_oob=True)).to_series()
    return only_where(text.is_not_null() & index.is_not_null(), found.fill_null(""))


def _token_count(node: Apply, text: pl.Series, delimiters: pl.Series) -> pl.Series | None:
    if not _constant(delimiters):
        return None
    return (_tokens(text, delimiters[0]).list.len() + (text == "").cast(pl.UInt32)).cast(pl.Int32)


def _tokens(text: pl.Series, delimiters: str) -> pl.Series:
    if len(delimiters) > 1:
        text = text.str.replace_many(list(delimiters[1:]), [delimiters[0]])
    parts = text.str.split(delimiters[0])
    return parts.list.filter(pl.element() != "") if (parts.explode() == "").any() else parts


KERNELS: dict[str, Callable[..., pl.Series | None]] = {
    "LEN": _length,
    "LEFT": _left,
    "RIGHT": _right,
    "SUBSTRING": _substring,
    "FINDSTRING": _find_string,
    "REPLACE": _replace,
    "REPLICATE": _replicate,
    "REVERSE": _reverse,
    "CODEPOINT": _code_point,
    "HEX": _hex,
    "UPPER": lambda node, text: in_case(text, upper=True),
    "LOWER": lambda node, text: in_case(text, upper=False),
    "TRIM": lambda node, text: text.str.strip_chars(" "),
    "LTRIM": lambda node, text: text.str.strip_chars_start(" "),
    "RTRIM": lambda node, text: text.str.strip_chars_end(" "),
    "TOKEN": _token,
    "TOKENCOUNT": _token_count,
}
