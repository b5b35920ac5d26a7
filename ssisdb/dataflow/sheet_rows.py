"""Writes batches as the rows of a worksheet's XML. Text is always an inline string, so it can never be a formula."""

import io
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from ssisdb.connections.excel_package import ExcelPackage, letters
from ssisdb.datatypes.columns import to_ticks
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


def sheet_rows(
    batches: Sequence[pl.DataFrame], types: Mapping[int, DataType], package: ExcelPackage, first: int
) -> Iterator[bytes]:
    """`types` gives each column's position on the sheet, which is also its name in the batches."""
    # Styles are added now, before the workbook's parts start to be written.
    styles = {position: package.style(_format(type)) for position, type in types.items() if type.kind in TEMPORALS}
    from_1904 = package.counts_from_1904

    def pieces(number: int) -> Iterator[bytes]:
        for batch in (part for whole in batches for part in whole.iter_slices(_ROWS_AT_ONCE)):
            numbers = pl.lit(pl.int_range(number, number + batch.height, eager=True).cast(pl.String))
            number += batch.height
            cells = [
                pl.concat_str(
                    pl.lit(f'<c r="{letters(at)}'), numbers, _cell(batch[str(at)], type, styles.get(at), from_1904)
                )
                for at, type in types.items()
            ]
            row = pl.concat_str(pl.lit('<row r="'), numbers, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
            buffer = io.BytesIO()
            pl.select(row).write_csv(buffer, include_header=False, quote_style="never")
            yield buffer.getvalue()

    return pieces(first)


def _format(type: DataType) -> int:
    return _DATE_FORMAT if type.kind is Kind.DBDATE else _TIME_FORMAT if type.kind in TIMES else _DATETIME_FORMAT


def _cell(values: pl.Series, type: DataType, style: int | None, from_1904: bool) -> pl.Expr:
    """Return a cell's XML after its address; NULL for no cell. What Excel cannot hold exactly is written as text."""
    kind = type.kind
    if kind is Kind.BOOL:
        return _between('" t="b"><v>', pl.lit(values.cast(pl.UInt8)), "</v></c>")
    if kind in NUMBERS:
        digits = values.cast(pl.String)
        significant = digits.str.replace(".", "", literal=True).str.strip_chars("-0").str.len_bytes()
        fits = values.is_finite() if kind in FLOATS else significant <= _DIGITS
        number = _between('"><v>', pl.lit(digits), "</v></c>")
        return number if fits.all() else pl.when(fits).then(number).otherwise(_text(digits))
    if kind in TEMPORALS and kind is not Kind.DBTIMESTAMPOFFSET:
        days = to_ticks(values, type) / TICKS_PER_DAY + (0 if kind in TIMES else _DAYS_TO_1970[from_1904])
        number = _between(f'" s="{style}"><v>', pl.lit(days), "</v></c>")
        fits = days >= (0 if kind in TIMES else _FIRST_SURE_DAY[from_1904])
        return number if fits.all() else pl.when(fits).then(number).otherwise(_text(text_of(values, type)))
    return _text(text_of(values, type))


def _text(values: pl.Series) -> pl.Expr:
    literal = pl.lit(values).str.replace_all(r"_(x[0-9A-Fa-f]{4})", "_x005F_$1")
    return _between('" t="inlineStr"><is><t xml:space="preserve">', literal.str.replace_many(_ESCAPES), "</t></is></c>")


def _between(before: str, value: pl.Expr, after: str) -> pl.Expr:
    return pl.concat_str(pl.lit(before), value, pl.lit(after))
