"""Rows cut into fields, and where a row ends."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import polars as pl

LINE_END = rb"\r\n|\r|\n"


@dataclass(frozen=True, slots=True)
class Rows:
    fields: list[pl.Series]  # text, one for each column of the layout; an empty field is NULL or ""
    raw: Callable[[pl.Series], pl.Series]  # the rows at these indexes as the file has them, delimiters included
    counts: pl.Series | None = None  # how many fields each row has, unless all have all; 0 if it cannot be split

    @property
    def height(self) -> int:
        return self.fields[0].len()


class Splitter(Protocol):
    def split(self, data: bytes, final: bool) -> tuple[Rows | None, int]:
        """Split the whole rows at the start of UTF-8 `data`, and say how many bytes they took."""

    def first_row(self, data: bytes, final: bool) -> tuple[list[str], int] | None:
        """Split one row into as many fields as it has, and say how many bytes it took. None if it is not whole."""


def ending(delimiter: str) -> bytes:
    """Return the pattern of a row delimiter. One that ends in a line ending accepts any line ending there."""
    start = delimiter.rstrip("\r\n")
    if start == delimiter:
        return re.escape(delimiter.encode())
    return b"(?:%s)?(?:%s)" % (re.escape(start.encode()), LINE_END) if start else LINE_END


def whole_rows_end(data: bytes, delimiter: str) -> int:
    """Return the offset after the last row delimiter, without regard to qualifiers."""
    if delimiter.endswith(("\r", "\n")):
        return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1  # A final CR may be half of a CRLF.
    found = data.rfind(delimiter.encode())
    return found + len(delimiter.encode()) if found >= 0 else 0


def are_blank(lines: pl.Series, delimiters: Iterable[str]) -> pl.Series:
    """Mark the lines of only blanks and delimiters, which is how a spreadsheet saves a blank row."""
    fillers = map(pl.escape_regex, dict.fromkeys((" ", "\t", *delimiters)))
    return lines.str.contains(f"^(?:{'|'.join(fillers)})*$")


def lines_of(text: str, delimiter: str) -> tuple[pl.Series, pl.Series]:
    """Return the rows that are not empty, with and without their delimiters."""
    whole = pl.Series([text])
    if delimiter.endswith(("\r", "\n")):
        if text.count("\r") in (0, text.count("\r\n")):
            raws = whole.str.split("\n", inclusive=True).explode()
        else:
            raws = whole.str.extract_all(r"[^\r\n]+(?:\r\n|\r|\n)?").explode()
        lines = raws.str.strip_chars_end("\r\n")
        if start := delimiter.rstrip("\r\n"):
            lines = lines.str.strip_suffix(start)
    else:
        raws = pl.Series([text.rstrip("\r\n")]).str.split(delimiter, inclusive=True).explode()
        lines = raws.str.strip_suffix(delimiter)
    filled = lines != ""
    return raws.filter(filled), lines.filter(filled)
