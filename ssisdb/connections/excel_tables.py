"""Creates, drops and appends to the tables of a workbook, as Jet does: a table is a sheet and a named range."""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ssisdb.connections.excel_areas import Area, find_area, range_name, unquoted
from ssisdb.connections.link import CANNOT_CONNECT
from ssisdb.connections.xls_book import XlsBook
from ssisdb.connections.xls_records import is_xls
from ssisdb.connections.xlsx_book import XlsxBook
from ssisdb.errors import SsisError

Book = XlsBook | XlsxBook

_MAX_SHEET_NAME = 31
_CELL_NAME = re.compile(r"[A-Z]{1,3}\d+|R\d*C?\d*|C\d*", re.IGNORECASE)  # Excel refuses these as names of ranges.
_one_at_a_time = threading.Lock()


def create_table(path: Path, table: str, columns: Sequence[str]) -> None:
    table = unquoted(table)
    name = table.removesuffix("$") if table.endswith("$") else range_name(table)
    if not 0 < len(name) <= _MAX_SHEET_NAME or set(name) & set("[]:*?/\\"):
        raise SsisError(f'"{table}" cannot name a sheet: use 1 to {_MAX_SHEET_NAME} characters, without []:*?/\\.')
    with _editing(path, first_sheet=name) as book:
        sheet = next((sheet for sheet in book.sheets if sheet.casefold() == name.casefold()), None)
        if sheet is None:
            book.add_sheet(sheet := name)
        if book.last_filled(sheet) or name.casefold() in book.named_ranges():
            raise SsisError(f"Table '{table}' already exists.")
        book.write_header(sheet, columns)
        if name == range_name(name) and not _CELL_NAME.fullmatch(name):
            book.name_range(name, Area(sheet, 0, 0, 0, len(columns) - 1))


def drop_table(path: Path, table: str) -> None:
    """Empty the table's cells, names included. The sheet stays."""
    with _editing(path) as book:
        area = find_area(table, book.sheets, book.named_ranges(), path.name)
        book.clear(area)
        for other in book.named_ranges().values():
            if other.name == area.name or (not area.explicit and range_name(area.sheet) == other.name):
                book.name_range(other.name, None)


@contextmanager
def appending(path: Path, table: str, count: int) -> Iterator[tuple[Book, str, int]]:
    """Make room for `count` rows below the table. Give the book, the sheet, and the number of the row above them."""
    with _editing(path) as book:
        ranges = book.named_ranges()
        area = find_area(table, book.sheets, ranges, path.name)
        last = max(book.last_filled(area.sheet), area.top)
        if area.name and area.bottom + 1 < last:
            raise SsisError(f'The range "{area.name}" cannot grow: the sheet has more below it, down to row {last}.')
        if last + count > book.max_rows:
            raise SsisError(
                f"A sheet of {path.name} holds {book.max_rows:,} rows. It has {last:,}, and {count:,} more are to come."
            )
        for other in ranges.values():
            if other.sheet == area.sheet and other.bottom + 1 == last and _is_table(other, area):
                book.name_range(other.name, replace(other, bottom=last + count - 1))
        yield book, area.sheet, last


def _is_table(named: Area, written: Area) -> bool:
    return named.name.casefold() in (written.name.casefold(), range_name(written.sheet).casefold())


@contextmanager
def _editing(path: Path, first_sheet: str | None = None) -> Iterator[Book]:
    """Change a workbook, wholly or not at all. With `first_sheet`, a missing one is created."""
    path = Path(os.path.realpath(path))
    try:
        with _one_at_a_time, tempfile.TemporaryDirectory(prefix=".ssisdb-", dir=path.parent) as folder:
            source, result = path, Path(folder, "new")
            if first_sheet and not path.exists():
                source = _blank(Path(folder, "blank" + path.suffix), first_sheet)
            opened = source.stat()
            book = XlsBook(source) if is_xls(source) else XlsxBook(source)
            yield book
            book.save(result)
            now = source.stat()
            if (now.st_ino, now.st_mtime_ns) != (opened.st_ino, opened.st_mtime_ns):
                raise SsisError(f"{path} was changed by another program meanwhile, so it is left as that saved it.")
            shutil.copymode(source, result)
            result.replace(path)
    except OSError as error:
        raise SsisError(f"{path} cannot be written: {error.strerror or error}.", CANNOT_CONNECT) from error


def _blank(path: Path, sheet: str) -> Path:
    if path.suffix.lower() == ".xls":
        import xlwt

        old = xlwt.Workbook()
        old.add_sheet(sheet)
        old.save(str(path))
    else:
        import xlsxwriter

        with xlsxwriter.Workbook(path) as new:
            new.add_worksheet(sheet)
    return path
