"""Splits delimited rows a block at a time.

Polars parses plain CSV: one separator, no surplus fields, and quotes only around whole fields. A block that is already
so, with every field in every row, goes to it untouched. One without a qualified field is cut into lines and those into
fields. In any other block the rows that are not plain are split by the grammar and rewritten as plain ones, so an odd
row costs only itself.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ssisdb.dataflow.flatfile.grammar import Grammar
from ssisdb.dataflow.flatfile.layout import Layout
from ssisdb.dataflow.flatfile.rows import Rows, are_blank, lines_of, whole_rows_end
from ssisdb.datatypes.columns import filled

_Offsets = NDArray[np.intp]
_CR, _LF = b"\r\n"
# Stand in for a separator or a quote that Polars cannot take. Data that holds them is rewritten like any odd row.
_SPARE_SEPARATOR, _SPARE_QUOTE = b"\x1f", b"\x1e"
_SCAN_BYTES = 1 << 19
_NONE: _Offsets = np.empty(0, np.intp)


@dataclass(frozen=True, slots=True)
class _Plain:
    """Plain CSV, each row with its line ending."""

    data: bytes
    quote: bytes
    line_end: bytes = b"\n"

    def row_starts(self, height: int) -> _Offsets:
        """Return the offset of each row, and then of the end."""
        ends = _offsets(self.data, self.line_end[0])
        if ends.size > height:
            ends = _outside(ends, _offsets(self.data, self.quote[0]))
        return np.concatenate(([0], ends + 1))

    def rows(self, indexes: pl.Series, height: int) -> list[bytes]:
        starts, at = self.row_starts(height), indexes.to_numpy()
        return [self.data[start:end] for start, end in zip(starts[at].tolist(), starts[at + 1].tolist(), strict=True)]


class DelimitedSplitter:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._grammar = Grammar(layout)
        self._header_grammar = self._grammar if layout.short_rows else Grammar(replace(layout, short_rows=True))
        self._width = len(layout.columns)
        delimiters = {column.delimiter.encode() for column in layout.columns[:-1]} or {_SPARE_SEPARATOR}
        qualified = [column.text_qualified for column in layout.columns]
        qualifier = layout.qualifier.encode() if any(qualified) else b""
        self._delimiter = min(delimiters)
        self._separator = self._delimiter if len(self._delimiter) == 1 else _SPARE_SEPARATOR
        self._quote = qualifier if len(qualifier) == 1 else _SPARE_QUOTE
        self._may_be_plain = (
            len(delimiters) == 1
            and len(qualifier) <= 1
            and layout.row_delimiter in ("\r\n", "\n", "\r")
            and not set(self._delimiter) & {_CR, _LF, self._quote[0]}
        )
        self._splits_by_lines = (
            len(delimiters) == 1
            and self._width > 1
            and layout.short_rows
            and layout.row_delimiter.endswith(("\r", "\n"))
            and not set(self._delimiter) & {_CR, _LF}
        )
        self._qualifier = qualifier
        if not self._may_be_plain:
            self._separator, self._quote = _SPARE_SEPARATOR, _SPARE_QUOTE
        self._qualified = [column and qualifier == self._quote for column in qualified]
        # Names that hold no possible separator, as those are all ASCII.
        self._schema = {chr(0x4E00 + position): pl.String for position in range(self._width)}
        self._borders = np.zeros(256, np.bool_)
        self._borders[[_CR, _LF, self._separator[0], self._quote[0]]] = True

    def first_row(self, data: bytes, final: bool) -> tuple[list[str], int] | None:
        if not final:
            data = data[: whole_rows_end(data, self._layout.row_delimiter)]
        start = self._grammar.after_blank_rows(data, 0)
        row = self._header_grammar.row(data, start, final, surplus=True) if start < len(data) else None
        return None if row is None else ([field.decode() for field in row.fields], row.end)

    def split(self, data: bytes, final: bool) -> tuple[Rows | None, int]:
        if not final:
            data = data[: whole_rows_end(data, self._layout.row_delimiter)]
        if not data:
            return None, 0
        return (
            (self._may_be_plain and self._as_it_is(data, final))
            or (self._splits_by_lines and self._by_lines(data))
            or self._rewritten(data, final)
        )

    def _as_it_is(self, data: bytes, final: bool) -> tuple[Rows, int] | None:
        line_end = b"\n" if b"\n" in data or b"\r" not in data else b"\r"
        quotes = _offsets(data, self._quote[0])
        if quotes.size and not (all(self._qualified) and self._separator == self._delimiter):
            return None
        if quotes.size % 2:  # The block ends inside a quoted field.
            ends = _outside(_offsets(data, line_end[0]), quotes)
            if final or not ends.size:
                return None
            data = data[: ends[-1] + 1]
            quotes = quotes[quotes < len(data)]
        taken = len(data)
        if self._separator != self._delimiter or self._width == 1:
            if self._separator in data:
                return None
            data = data.replace(self._delimiter, self._separator)
        unended = not data.endswith(line_end)
        if unended:
            data += line_end
        array = np.frombuffer(data, np.uint8)
        has_returns = line_end == b"\n" and b"\r" in data
        if has_returns and _outside(_lone_returns(array), quotes).size:
            return None
        opening, closing = quotes[0::2], quotes[1::2]
        if not (
            self._borders[array[opening - 1]].all()  # Before the first byte comes the last, a line ending.
            and self._borders[array[closing + 1]].all()
        ):
            return None
        plain = _Plain(data, self._quote, line_end)
        try:
            fields = self._parsed(plain)
        except pl.exceptions.ComputeError:  # A row has too many fields.
            return None
        if self._width > 1 and _may_have_blank_rows(fields):
            return None
        if fields[-1].has_nulls():
            # Polars fills a short or blank row with NULLs. Then the parts add up to more than there is.
            returns = _outside(_offsets(data, _CR), quotes).size if has_returns else 0
            doubled = int(np.count_nonzero(array[closing + 1] == self._quote[0]))
            markup = fields[0].len() * self._width + returns + quotes.size - doubled
            if self._width == 1 or markup + _size(fields) != len(data):
                return None

        def raw(indexes: pl.Series) -> pl.Series:
            rows = plain.rows(indexes, fields[0].len())
            if self._separator != self._delimiter:
                rows = [row.replace(self._separator, self._delimiter) for row in rows]
            if unended and indexes[-1] == fields[0].len() - 1:
                rows[-1] = rows[-1][:-1]
            return _text(rows)

        return Rows(fields, raw), taken

    def _by_lines(self, data: bytes) -> tuple[Rows | None, int] | None:
        qualifier, delimiter = self._qualifier, self._delimiter.decode()
        if qualifier and qualifier in data and self._opens_a_qualifier(data):
            return None
        raws, lines = lines_of(data.decode(), self._layout.row_delimiter)
        has_text = ~are_blank(lines, [delimiter])
        raws, lines = raws.filter(has_text), lines.filter(has_text)
        if lines.is_empty():
            return None, len(data)
        fields = lines.str.splitn(delimiter, self._width).struct.unnest().get_columns()
        counts = None
        if fields[-1].has_nulls():
            counts = (lines.str.count_matches(delimiter, literal=True) + 1).clip(upper_bound=self._width)
        return Rows(fields, raws.gather, counts), len(data)

    def _opens_a_qualifier(self, data: bytes) -> bool:
        borders = (self._delimiter, b"\n", b"\r")
        return data.startswith(self._qualifier) or any(border + self._qualifier in data for border in borders)

    def _rewritten(self, data: bytes, final: bool) -> tuple[Rows | None, int]:
        grammar, quote, separator = self._grammar, self._quote, self._separator
        plain_rows = self._plain_rows if self._may_be_plain and separator == self._delimiter else None
        between = quote + separator + quote
        pieces: list[bytes] = []
        odd_offsets: list[int] = []  # in the rewritten data
        odd_counts: list[int] = []
        odd_rows: list[bytes] = []
        at = size = 0
        while (at := grammar.after_blank_rows(data, at)) < len(data):
            if plain_rows and (run := plain_rows.match(data, at)):
                piece, end = run[0], run.end()
            elif row := grammar.row(data, at, final):
                values, end = row
                odd_offsets.append(size)
                odd_counts.append(len(values))
                odd_rows.append(data[at:end])
                if quote in odd_rows[-1]:
                    values = [value.replace(quote, quote * 2) for value in values]
                piece = b"%s%s%s\n" % (quote, between.join(values), quote)
            else:
                break
            pieces.append(piece)
            size += len(piece)
            at = end
        if not pieces:
            return None, at
        plain = _Plain(b"".join(pieces), quote)
        fields = self._parsed(plain)
        starts = plain.row_starts(fields[0].len())
        odd_indexes = np.searchsorted(starts, odd_offsets)
        counts = np.full(fields[0].len(), self._width, np.int32)
        if fields[-1].has_nulls():
            separators = _outside(_offsets(plain.data, separator[0]), _offsets(plain.data, quote[0]))
            counts[:] = np.diff(np.searchsorted(separators, starts)) + 1
        counts[odd_indexes] = odd_counts

        def raw(indexes: pl.Series) -> pl.Series:
            originals = dict(zip(odd_indexes.tolist(), odd_rows, strict=True))
            rows = plain.rows(indexes, counts.size)
            return _text([originals.get(index, row) for index, row in zip(indexes, rows, strict=True)])

        return Rows(fields, raw, pl.Series(counts) if counts.min() < self._width else None), at

    @cached_property
    def _plain_rows(self) -> re.Pattern[bytes]:
        """Matches a run of rows that are plain and not blank."""
        quote, separator = re.escape(self._quote), re.escape(self._separator)
        bare = rb"[^%s%s\r\n]*+" % (quote, separator)
        either = b'(?:(?:"[^"]*+")++|'.replace(b'"', quote) + bare + b")"
        fields = separator.join(either if qualified else bare for qualified in self._qualified)
        if self._layout.short_rows and len(set(self._qualified)) == 1:
            field = either if self._qualified[0] else bare
            fields = b"%s(?:%s%s){0,%d}+" % (field, separator, field, self._width - 1)
        filler = rb"[ \t%s]*+" % separator if self._width > 1 else b""
        return re.compile(rb"(?:(?!%s[\r\n])%s\r?\n)++" % (filler, fields))

    def _parsed(self, plain: _Plain) -> list[pl.Series]:
        # With a line of names first, no data is taken for a byte-order mark or the start of a compressed file.
        names = self._separator.join(name.encode() for name in self._schema) + plain.line_end
        return pl.read_csv(
            names + plain.data,
            schema=self._schema,
            separator=self._separator.decode(),
            quote_char=self._quote.decode() if self._quote in plain.data else None,
            eol_char=plain.line_end.decode(),
        ).get_columns()


def _offsets(data: bytes, byte: int) -> _Offsets:
    array = np.frombuffer(data, np.uint8)
    return _where(lambda part: array[part] == byte, array.size) if byte in data else _NONE


def _lone_returns(array: NDArray[np.uint8]) -> _Offsets:
    return _where(lambda part: (array[:-1][part] == _CR) & (array[1:][part] != _LF), array.size)


def _where(test: Callable[[slice], NDArray[np.bool_]], size: int) -> _Offsets:
    """Test a piece at a time, so that the masks stay in the processor's cache."""
    starts = range(0, size, _SCAN_BYTES)
    return np.concatenate([np.flatnonzero(test(slice(start, start + _SCAN_BYTES))) + start for start in starts])


def _outside(offsets: _Offsets, quotes: _Offsets) -> _Offsets:
    """Keep the offsets that have an even number of quotes before them."""
    return offsets[(np.searchsorted(quotes, offsets) & 1) == 0] if quotes.size else offsets


def _text(rows: list[bytes]) -> pl.Series:
    return pl.Series(rows, dtype=pl.Binary).cast(pl.String)


def _may_have_blank_rows(fields: list[pl.Series]) -> bool:
    blank = pl.Series([True])
    for field in fields:
        low = field < "!"  # cheap, and true of all that is empty or starts with a blank
        blank = filled(low, True) & blank
        if not blank.any():
            return False
    rows = pl.DataFrame(fields).filter(blank)
    return bool(rows.select(pl.concat_str(pl.all(), ignore_nulls=True).str.contains(r"^[ \t]*$").any()).item())


def _size(fields: list[pl.Series]) -> int:
    return int(pl.concat(fields).str.len_bytes().sum())
