"""Turns columns of text into the bytes of flat file rows."""

import io
from collections.abc import Sequence

import numpy as np
import polars as pl

from ssisdb.dataflow.flatfile.decoding import is_single_byte
from ssisdb.dataflow.flatfile.layout import UTF_8, UTF_16, Format, Layout
from ssisdb.datatypes.code_pages import encode
from ssisdb.errors import SsisError


class Unwritable(SsisError):
    def __init__(self, position: int, index: int, reason: str) -> None:
        super().__init__(reason)
        self.position = position
        self.index = index


class Writer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._ascii_is_itself = encode("a,", layout.code_page) == b"a,"
        self._qualified = [bool(layout.qualifier) and column.text_qualified for column in layout.columns]
        delimiters = {column.delimiter for column in layout.columns[:-1]} or {","}
        self._separator = min(delimiters)
        self._is_csv = (
            layout.format is Format.DELIMITED
            and len(delimiters) == 1
            and len(self._separator.encode()) == 1
            and (not any(self._qualified) or (all(self._qualified) and len(layout.qualifier.encode()) == 1))
        )

    def names_row(self) -> bytes:
        columns = self._layout.columns
        if self._layout.format is Format.DELIMITED:
            qualifier = self._layout.qualifier
            fields = [
                (qualifier + column.name.replace(qualifier, qualifier * 2) + qualifier if qualified else column.name)
                + column.delimiter
                for column, qualified in zip(columns, self._qualified, strict=True)
            ]
            return self.encoded("".join(fields))
        names = [column.name[: column.width] for column in columns]
        if self._layout.format is Format.RAGGED_RIGHT and columns[-1].type.length:
            names[-1] = columns[-1].name
        return self.rows([pl.Series([name]) for name in names])[0]

    def encoded(self, text: str) -> bytes:
        try:
            return encode(text, self._layout.code_page)
        except UnicodeEncodeError as error:
            raise SsisError(f"{text[error.start]!r} is not in code page {self._layout.code_page}.") from None

    def rows(self, fields: Sequence[pl.Series]) -> tuple[bytes, int | None]:
        """Return the bytes, and the position of a column whose values hold a delimiter that nothing protects."""
        layout, buffer = self._layout, io.BytesIO()
        if self._is_csv:
            pl.DataFrame({str(position): field for position, field in enumerate(fields)}).write_csv(
                buffer,
                include_header=False,
                separator=self._separator,
                line_terminator=layout.row_delimiter,
                quote_char=layout.qualifier if self._qualified[0] else '"',
                quote_style="always" if self._qualified[0] else "never",
            )
        else:
            pieces = [piece for position, field in enumerate(fields) for piece in self._pieces(position, field)]
            pl.select(pl.concat_str(pieces)).write_csv(
                buffer, include_header=False, line_terminator=layout.row_delimiter, quote_style="never"
            )
        data = buffer.getvalue()
        exposed = self._exposed(data, fields)
        if layout.code_page == UTF_8 or (self._ascii_is_itself and data.isascii()):
            return data, exposed
        try:
            return encode(data.decode(), layout.code_page), exposed
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            for position, field in enumerate(fields):
                if (found := field.cast(pl.String).str.contains(character, literal=True).arg_true()).len():
                    reason = f"{character!r} is not in code page {layout.code_page}. Write the file as UTF-8 (65001)."
                    raise Unwritable(position, found[0], reason) from None
            raise SsisError(f"A delimiter, {character!r}, is not in code page {layout.code_page}.") from None

    def _pieces(self, position: int, field: pl.Series) -> list[pl.Expr]:
        layout, column = self._layout, self._layout.columns[position]
        text, last = field.cast(pl.String).fill_null(""), position == len(layout.columns) - 1
        if layout.format is not Format.DELIMITED:
            return [pl.lit(text if last and layout.format is Format.RAGGED_RIGHT else self._padded(position, text))]
        pieces = [pl.lit(text)]
        if self._qualified[position]:
            doubled = text.str.replace_all(layout.qualifier, layout.qualifier * 2, literal=True)
            pieces = [pl.lit(layout.qualifier), pl.lit(doubled), pl.lit(layout.qualifier)]
        return pieces if last else [*pieces, pl.lit(column.delimiter)]

    def _padded(self, position: int, text: pl.Series) -> pl.Series:
        code_page, width = self._layout.code_page, self._layout.columns[position].width
        sizes = characters = text.str.len_chars()
        if code_page == UTF_8:
            sizes = text.str.len_bytes()
        elif code_page != UTF_16 and not is_single_byte(code_page):
            sizes = pl.Series([len(encode(value, code_page, "replace")) for value in text], dtype=characters.dtype)
        if (over := (sizes > width).arg_true()).len():
            raise Unwritable(position, over[0], f"it is wider than the column's {width} places.")
        return pl.select(pl.lit(text).str.pad_end(pl.lit(characters + width - sizes))).to_series()

    def _exposed(self, data: bytes, fields: Sequence[pl.Series]) -> int | None:
        layout = self._layout
        if all(self._qualified) or layout.format is Format.FIXED_WIDTH or len(fields) == 1:
            return None
        if self._is_csv:  # Counting in the finished bytes is far cheaper than searching each column.
            array, rows = np.frombuffer(data, np.uint8), fields[0].len()
            expected = (self._separator * (len(fields) - 1) + layout.row_delimiter).encode()
            marks = (self._separator + "\r\n").encode()
            if all(np.count_nonzero(array == mark) == rows * expected.count(mark) for mark in marks):
                return None
        for position, (field, column) in enumerate(zip(fields, layout.columns, strict=True)):
            if field.dtype == pl.String and not self._qualified[position]:
                marked = field.str.contains_any([mark for mark in (column.delimiter, "\r", "\n") if mark])
                if marked.any():
                    return position
        return None
