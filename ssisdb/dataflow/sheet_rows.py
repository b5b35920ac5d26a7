"""Writes batches as the rows of a worksheet. Text is always a string cell, so it can never be a formula."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from ssisdb.connections.excel_areas import letters
from ssisdb.connections.excel_tables import Book
from ssisdb.connections.xls_book import Cell, XlsBook
from ssisdb.datatypes.columns import only_where, to_ticks
from ssisdb.datatypes.convert import text_of
from ssisdb.datatypes.families import FLOATS, NUMBERS, TEMPORALS, TIMES
from ssisdb.datatypes.moments import TICKS_PER_DAY
from ssisdb.datatypes.types import DataType, Kind

_ROWS_AT_ONCE = 10_000
_DATE_FORMAT, _TIME_FORMAT, _DATETIME_FORMAT = 14, 21, 22  # built into Excel, and shown in the reader's locale
_DAYS_TO_1970 = {False: 25_569, True: 24_107}  # in the 1900 and the 1904 date system
_FIRST_SURE_DAY = {False: 61, True: 1}  # Excel believes in 29 February 1900.
_DIGITS = 15  # what Excel keeps of a number
_ESCAPES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    **{chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)},
}


class _Cells(NamedTuple):
    """A column's cells. Each row has a value in at most one of the two."""

    plain: pl.Series | None  # Booleans, or numbers
    text: pl.Series | None
    style: int | None


def write_rows(
    book: Book, sheet: str, last: int, batches: Sequence[pl.DataFrame], types: Mapping[int, DataType]
) -> None:
    """`types` gives each column's position on the sheet, which is also its name in the batches."""
    # Styles are added now, before the workbook's parts start to be written.
    styles = {position: book.style(_format(type)) for position, type in types.items() if type.kind in TEMPORALS}
    from_1904, count = book.counts_from_1904, sum(batch.height for batch in batches)
    pieces = (
        (piece.height, {at: _cells(piece[str(at)], type, styles.get(at), from_1904) for at, type in types.items()})
        for batch in batches
        for piece in batch.iter_slices(_ROWS_AT_ONCE)
    )
    if isinstance(book, XlsBook):
        book.append(sheet, last, count, (row for piece in pieces for row in _xls_rows(*piece)))
    else:
        book.append(sheet, last, count, _xml_rows(pieces, last + 1))


def _format(type: DataType) -> int:
    return _DATE_FORMAT if type.kind is Kind.DBDATE else _TIME_FORMAT if type.kind in TIMES else _DATETIME_FORMAT


def _cells(values: pl.Series, type: DataType, style: int | None, from_1904: bool) -> _Cells:
    """What Excel cannot hold exactly is written as text."""
    kind = type.kind
    if kind is Kind.BOOL:
        return _Cells(values, None, None)
    if kind in NUMBERS:
        digits = values.cast(pl.String)
        significant = digits.str.replace(".", "", literal=True).str.strip_chars("-0").str.len_bytes()
        fits = values.is_finite() if kind in FLOATS else significant <= _DIGITS
        return _Cells(only_where(fits, digits), None if fits.all() else only_where(~fits, digits), None)
    if kind in TEMPORALS and kind is not Kind.DBTIMESTAMPOFFSET:
        days = to_ticks(values, type) / TICKS_PER_DAY + (0 if kind in TIMES else _DAYS_TO_1970[from_1904])
        fits = days >= (0 if kind in TIMES else _FIRST_SURE_DAY[from_1904])
        return _Cells(only_where(fits, days), None if fits.all() else only_where(~fits, text_of(values, type)), style)
    return _Cells(None, text_of(values, type), None)


def _xls_rows(height: int, columns: Mapping[int, _Cells]) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[] for _ in range(height)]
    for position, (plain, text, style) in columns.items():
        plain = plain if plain is None or plain.dtype == pl.Boolean else plain.cast(pl.Float64)
        for values, own_style in ((plain, style), (text, None)):
            for row, value in zip(rows, [] if values is None else values.to_list(), strict=False):
                if value is not None:
                    row.append((position, value, own_style))
    return rows


def _xml_rows(pieces: Iterable[tuple[int, Mapping[int, _Cells]]], number: int) -> Iterator[bytes]:
    for height, columns in pieces:
        numbers = pl.lit(pl.int_range(number, number + height, eager=True).cast(pl.String))
        number += height
        cells = [pl.concat_str(pl.lit(f'<c r="{letters(at)}'), numbers, _xml(cells)) for at, cells in columns.items()]
        row = pl.concat_str(pl.lit('<row r="'), numbers, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
        buffer = io.BytesIO()
        pl.select(row).write_csv(buffer, include_header=False, quote_style="never")
        yield buffer.getvalue()


def _xml(cells: _Cells) -> pl.Expr:
    """Return each cell's XML after its address; NULL for no cell."""
    forms = []
    if cells.plain is not None and cells.plain.dtype == pl.Boolean:
        forms.append(_between('" t="b"><v>', pl.lit(cells.plain.cast(pl.UInt8)), "</v></c>"))
    elif cells.plain is not None:
        style = "" if cells.style is None else f' s="{cells.style}"'
        forms.append(_between(f'"{style}><v>', pl.lit(cells.plain), "</v></c>"))
    if cells.text is not None:
        literal = pl.lit(cells.text).str.replace_all(r"_(x[0-9A-Fa-f]{4})", "_x005F_$1").str.replace_many(_ESCAPES)
        forms.append(_between('" t="inlineStr"><is><t xml:space="preserve">', literal, "</t></is></c>"))
    return pl.coalesce(forms)


def _between(before: str, value: pl.Expr, after: str) -> pl.Expr:
    return pl.concat_str(pl.lit(before), value, pl.lit(after))
