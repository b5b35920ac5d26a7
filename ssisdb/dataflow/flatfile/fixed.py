"""Splits fixed-width and ragged-right rows. Widths count bytes of the file's code page, or characters in UTF-16."""

import re
from itertools import accumulate

import polars as pl

from ssisdb.dataflow.flatfile.decoding import is_single_byte
from ssisdb.dataflow.flatfile.layout import UTF_8, UTF_16, Format, Layout
from ssisdb.dataflow.flatfile.rows import Rows, ending, lines_of, whole_rows_end
from ssisdb.datatypes.code_pages import decode, encode
from ssisdb.errors import SsisError

_LATER_BYTE = r"[\x80-\xbf]"  # of a character in UTF-8
_TELLING_LINES = 3  # Fewer may be equally long by chance.


class FixedSplitter:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._ragged = layout.format is Format.RAGGED_RIGHT
        self._widths: list[int | None] = [column.width for column in layout.columns]
        *self._starts, self._row_width = accumulate((column.width for column in layout.columns), initial=0)
        if self._ragged:
            self._widths[-1] = None
        self._counts_characters = layout.code_page == UTF_16 or is_single_byte(layout.code_page)

    def first_row(self, data: bytes, final: bool) -> tuple[list[str], int] | None:
        if self._ragged:
            start = len(data) - len(data.lstrip(b"\r\n"))
            whole = len(data) if final else whole_rows_end(data, self._layout.row_delimiter)
            found = re.compile(ending(self._layout.row_delimiter)).search(data, start, whole)
            if found is None and not final:
                return None
            size = found.end() if found else len(data)
        else:
            size = len(self._bytes(self._units(data)[: self._row_width]))
        rows, _ = self.split(data[:size], final or self._ragged)
        return None if rows is None else ([field[0] or "" for field in rows.fields], size)

    def split(self, data: bytes, final: bool) -> tuple[Rows | None, int]:
        if self._ragged and not final:
            data = data[: whole_rows_end(data, self._layout.row_delimiter)]
        text, taken = self._units(data), len(data)
        if self._ragged:
            raws, lines = self._lines(text)
        else:
            whole = len(text) - len(text) % self._row_width
            if not final:
                taken -= len(self._bytes(text[whole:]))
            raws = lines = self._records(text if final and text[whole:].strip(" \t\r\n") else text[:whole])
        if lines.is_empty():
            return None, taken
        in_bytes = not self._counts_characters and not data.isascii()
        if in_bytes and self._ragged and self._layout.code_page == UTF_8:
            self._refuse_padding_by_characters(lines)
        fields = [lines.str.slice(start, width) for start, width in zip(self._starts, self._widths, strict=True)]
        if in_bytes:
            fields = [self._characters(field) for field in fields]
        lengths = lines.str.len_chars()
        counts = None
        if (lengths < self._starts[-1]).any():
            counts = pl.Series(self._starts, dtype=lengths.dtype).search_sorted(lengths, "left")
            counts = counts.scatter((lengths >= self._starts[-1]).arg_true(), len(fields))

        def raw(indexes: pl.Series) -> pl.Series:
            return self._characters(raws.gather(indexes)) if in_bytes else raws.gather(indexes)

        return Rows(fields, raw, counts), taken

    def _lines(self, text: str) -> tuple[pl.Series, pl.Series]:
        """Blanks that reach the last column are a row of empty values. Fewer are a blank line."""
        raws, lines = lines_of(text, self._layout.row_delimiter)
        short = lines.str.len_bytes() < self._starts[-1]
        if not short.any():
            return raws, lines
        kept = ~short | (lines.str.strip_chars(" \t") != "")
        return raws.filter(kept), lines.filter(kept)

    def _refuse_padding_by_characters(self, lines: pl.Series) -> None:
        """Each accent would move the later columns. It shows in lines that are equally long in characters alone."""
        sizes = lines.str.len_chars()
        if len(lines) < _TELLING_LINES or sizes.min() == sizes.max():
            return
        for some in (lines.head(100), lines):  # The first few usually settle it.
            if (some.str.len_chars() - some.str.count_matches(_LATER_BYTE)).n_unique() > 1:
                return
        if lines.str.head(self._starts[-1]).str.contains(_LATER_BYTE).any():
            raise SsisError(
                "The columns are padded by characters, but in UTF-8 widths count bytes. Save the file as UTF-16 or "
                "in a single-byte code page, and set Unicode or CodePage to match."
            )

    def _records(self, text: str) -> pl.Series:
        width = self._row_width
        # A row has no delimiter, so line endings must be its last column. Any other would shift all later rows.
        line_end = "\n"
        if "\n" not in text and ("\r" in text[::width] or text.count("\r") > max(len(text) // width // 2, 1)):
            line_end = "\r"  # The odd CR inside a row is part of a value.
        if line_end in text and set(text[width - 1 :: width]) - {line_end}:
            raise SsisError(
                f"Fixed-width rows of {width} characters, line ending included, do not match the lines of the file. "
                "It may have other line endings or widths; the Ragged right format reads lines of any length."
            )
        return pl.Series([text[at : at + width] for at in range(0, len(text), width)], dtype=pl.String)

    def _units(self, data: bytes) -> str:
        """Return text with one character for each unit of width."""
        if self._counts_characters or data.isascii():
            return data.decode()
        try:
            return encode(data.decode(), self._layout.code_page).decode("latin-1")
        except UnicodeEncodeError as error:  # Its byte-order mark has put the file in another code page.
            raise SsisError(
                f"Widths count bytes of code page {self._layout.code_page}, which lacks {error.object[error.start]!r}."
            ) from None

    def _bytes(self, units: str) -> bytes:
        return units.encode() if self._counts_characters else self._decoded(units).encode()

    def _characters(self, units: pl.Series) -> pl.Series:
        accented = (units.str.len_bytes() != units.str.len_chars()).arg_true()
        if accented.is_empty():
            return units
        return units.clone().scatter(accented, [self._decoded(value) for value in units.gather(accented)])

    def _decoded(self, units: str) -> str:
        try:
            return decode(units.encode("latin-1"), self._layout.code_page)
        except UnicodeDecodeError:
            near = decode(units.encode("latin-1"), self._layout.code_page, "replace")
            raise SsisError(
                f"A column's edge cuts a character in two, in {near[:60]!r}. Widths count bytes, not characters."
            ) from None
