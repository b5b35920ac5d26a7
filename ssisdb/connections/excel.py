"""Reads a workbook as the Jet and ACE providers present it: sheets and ranges as tables."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.excel_areas import MAX_COLUMNS, MAX_ROWS, Area, find_area
from ssisdb.connections.excel_package import ExcelPackage
from ssisdb.connections.link import CANNOT_CONNECT
from ssisdb.connections.manager import ConnectionManager
from ssisdb.connections.paths import PathMap
from ssisdb.connections.xls_book import XlsBook
from ssisdb.connections.xls_records import is_xls
from ssisdb.errors import SsisError, Unsupported

_MAX_NAME = 64
_TITLE_ROWS = 20
_NAME_CHARACTERS = str.maketrans({".": "#", "[": "(", "]": ")", "!": "_", "`": "_", "\n": "_", "\r": "_"})


@dataclass(frozen=True)
class Table:
    """A cell is None, str, float, int, bool, date, datetime, time, timedelta or calamine's CellError."""

    names: Sequence[str]
    rows: Sequence[Sequence[Any]]  # without the blank ones
    numbers: Sequence[int] = ()  # where the rows are on the sheet, from 1
    area: Area | None = None
    first_column: int = 0

    def position(self, name: str, table: str) -> int:
        wanted = _folded(name)
        for position, own in enumerate(self.names):
            if _folded(own) == wanted:
                return position
        hint = ""
        for number, row in zip(self.numbers[:_TITLE_ROWS], self.rows, strict=False):
            if self.area and wanted in map(_folded, column_names(row)):
                hint = f" The name is in row {number}: remove what is above, or read [{self.area.sheet}$A{number}:IV]."
                break
        raise SsisError(f'{table} has no column "{name}"; it has {", ".join(self.names) or "none"}.{hint}', 0xC0202005)


class Workbook:
    def __init__(self, manager: ConnectionManager, paths: PathMap) -> None:
        properties = manager.properties
        saved = ConnectionString(properties.text("ConnectionString"))
        self.name = properties.text("ExcelFilePath") or properties.text("ServerName") or saved.get("server", "")
        if not self.name.strip():
            raise SsisError(f'The connection manager "{manager.name}" names no workbook.', 0xC001401E)
        extended = saved.get("extended properties", "")
        if re.match(r"\s*(text|dbase|html)", extended, re.IGNORECASE):
            raise Unsupported(f"The Jet format {extended.partition(';')[0]}")
        # Unquoted extended properties end at their first semicolon, and leave HDR as a key of its own.
        has_header = not re.search(r"HDR\s*=\s*(no|false)", f"{extended};HDR={saved.get('hdr', '')}", re.IGNORECASE)
        self.has_header = properties.flag("FirstRowHasColumnName", has_header)
        self._paths = paths

    @property
    def path(self) -> Path:
        return self._paths.local(self.name)

    def problems(self, *, writing: bool = False) -> Iterator[SsisError]:
        if writing and self.name.strip().lower().endswith(".xlsb"):
            yield Unsupported("Writing .xlsb", f"{self.name} cannot be written: name an .xlsx file instead.")
        try:
            self._paths.require_mapped(self.name)
        except SsisError as problem:
            yield problem

    def table(self, name: str, *, max_rows: int | None = None) -> Table:
        path = self.path
        try:
            with path.open("rb") as file:
                # Opening the package also checks its size before anything is unpacked.
                old = is_xls(path)
                zipped = not old and zipfile.is_zipfile(file) and path.suffix.lower() not in (".xlsb", ".ods")
                package = ExcelPackage(path) if zipped else None
                file.seek(0)
                book = CalamineWorkbook.from_filelike(file)  # By content, not by extension.
            with book:
                ranges = package.named_ranges() if package else {}
                if old:
                    with suppress(Unsupported):  # Of a still older format, only the sheets are read.
                        ranges = XlsBook(path, names_only=True).named_ranges()
                area = find_area(name, book.sheet_names, ranges, self.name)
                if package:
                    package.check_extent(area.sheet)
                sheet = book.get_sheet_by_name(area.sheet, load_merged_cells=False)
        except OSError as error:
            raise SsisError(
                f"{self.name} ({path}) cannot be opened: {error.strerror or error}.", CANNOT_CONNECT
            ) from error
        except PasswordError:
            raise SsisError(f"{self.name} is protected by a password. Save it without one.", CANNOT_CONNECT) from None
        except CalamineError as error:
            raise SsisError(
                f"{self.name} is not a workbook, or is damaged ({error}). Text or HTML with an Excel file's name must "
                "first be saved as a workbook.",
                CANNOT_CONNECT,
            ) from None
        if sheet.start is None or sheet.end is None:
            return Table((), (), (), area)
        cells = sheet.to_python(skip_empty_area=True, preserve_errors=True, empty_as_none=True)
        return self._within(cells, sheet.start, area, max_rows)

    def _within(self, cells: list[list[Any]], start: tuple[int, int], area: Area, max_rows: int | None) -> Table:
        top, left = start
        whole_sheet = (area.left, area.right) == (0, MAX_COLUMNS - 1) and not area.explicit
        first_column = left if whole_sheet else area.left
        padding = [None] * max(0, left - first_column)
        columns = slice(max(0, first_column - left), max(0, area.right + 1 - left))
        numbered = islice(
            enumerate(cells, top + 1), max(0, area.top - top), max(0, min(area.bottom, MAX_ROWS) + 1 - top)
        )
        cut = numbered if whole_sheet else ((number, padding + row[columns]) for number, row in numbered)
        filled = ((number, row) for number, row in cut if _is_filled(row))
        found = list(islice(filled, None if max_rows is None else max_rows + self.has_header))
        if not found:
            return Table((), (), (), area)
        names = column_names(found.pop(0)[1] if self.has_header else [None] * len(found[0][1]))
        return Table(names, [row for _, row in found], [number for number, _ in found], area, first_column)


def _is_filled(row: Sequence[object]) -> bool:
    """People clear a cell by typing a space in it."""
    for cell in row:  # noqa: SIM110 - a generator for each row would be slower
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return True
    return False


def column_names(header: Sequence[object]) -> list[str]:
    """Name columns as Jet does: F and the number where the cell holds no text, and a number after a repeat."""
    names: list[str] = []
    taken: set[str] = set()
    for number, cell in enumerate(header, 1):
        text = cell.lstrip().translate(_NAME_CHARACTERS)[:_MAX_NAME] if isinstance(cell, str) else ""
        name = stem = text or f"F{number}"
        repeat = 0
        while name.casefold() in taken:
            repeat += 1
            name = f"{stem}{repeat}"
        names.append(name)
        taken.add(name.casefold())
    return names


def _folded(name: str) -> str:
    return name.strip().translate(_NAME_CHARACTERS).casefold()
