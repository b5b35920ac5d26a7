"""Creates, drops and appends to the tables of a workbook, as Jet does: a table is a sheet and a named range."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from lxml import etree

from ssisdb.connections.excel_package import (
    MAIN,
    MAX_ROWS,
    Area,
    ExcelPackage,
    column_number,
    editing,
    find_area,
    letters,
    range_name,
    serialized,
    unquoted,
)
from ssisdb.dtsx.xml import Element
from ssisdb.errors import SsisError

_MAX_SHEET_NAME = 31
_MARK = "new rows"
_CELL_NAME = re.compile(r"[A-Z]{1,3}\d+|R\d*C?\d*|C\d*", re.IGNORECASE)  # Excel refuses these as names of ranges.


def create_table(path: Path, table: str, columns: Sequence[str]) -> None:
    table = unquoted(table)
    name = table.removesuffix("$") if table.endswith("$") else range_name(table)
    if not 0 < len(name) <= _MAX_SHEET_NAME or set(name) & set("[]:*?/\\"):
        raise SsisError(f'"{table}" cannot name a sheet: use 1 to {_MAX_SHEET_NAME} characters, without []:*?/\\.')
    with editing(path, first_sheet=name) as package:
        sheet = next((sheet for sheet in package.sheets if sheet.casefold() == name.casefold()), None)
        if sheet is None:
            package.add_sheet(sheet := name)
        data = _sheet_data(package, sheet)
        if _last_filled(data) or name.casefold() in package.named_ranges():
            raise SsisError(f"Table '{table}' already exists.")
        data.clear()
        row = etree.SubElement(data, f"{MAIN}row", r="1")
        for position, column in enumerate(columns):
            cell = etree.SubElement(row, f"{MAIN}c", r=f"{letters(position)}1", t="inlineStr")
            etree.SubElement(etree.SubElement(cell, f"{MAIN}is"), f"{MAIN}t").text = column
        if name == range_name(name) and not _CELL_NAME.fullmatch(name):
            package.name_range(name, Area(sheet, 0, 0, 0, len(columns) - 1))


def drop_table(path: Path, table: str) -> None:
    """Empty the table's cells, names included. The sheet stays."""
    with editing(path) as package:
        area = find_area(table, package.sheets, package.named_ranges(), path.name)
        data = _sheet_data(package, area.sheet)
        for number, row in list(_numbered(data)):
            if area.top < number <= area.bottom + 1:
                for position, cell in list(_positioned(row)):
                    if area.left <= position <= area.right:
                        row.remove(cell)
                if not len(row):
                    data.remove(row)
        for other in package.named_ranges().values():
            if other.name == area.name or (not area.explicit and range_name(area.sheet) == other.name):
                package.name_range(other.name, None)


def append_rows(path: Path, table: str, count: int, rows: Callable[[ExcelPackage, int], Iterable[bytes]]) -> None:
    """Add `count` rows below the table. `rows` gives their XML, given the number of the first."""
    with editing(path) as package:
        ranges = package.named_ranges()
        area = find_area(table, package.sheets, ranges, path.name)
        data = _sheet_data(package, area.sheet)
        last = max(_last_filled(data), area.top)
        if area.name and area.bottom + 1 < last:
            raise SsisError(f'The range "{area.name}" cannot grow: the sheet has more below it, down to row {last}.')
        if last + count > MAX_ROWS:
            raise SsisError(f"A sheet holds {MAX_ROWS:,} rows. It has {last:,}, and {count:,} more are to be written.")
        place = 0
        for number, row in list(_numbered(data)):
            if number <= last:
                place += 1
            elif number <= last + count:
                data.remove(row)  # It is formatted, but empty.
        data.insert(place, etree.Comment(_MARK))
        for other in ranges.values():
            if other.sheet == area.sheet and other.bottom + 1 == last and _is_table(other, area):
                package.name_range(other.name, replace(other, bottom=last + count - 1))
        part = package.sheet_part(area.sheet)
        before, after = serialized(package.part(part)).rsplit(f"<!--{_MARK}-->".encode(), 1)
        package.replace(part, chain([before], rows(package, last + 1), [after]))


def _is_table(named: Area, written: Area) -> bool:
    return named.name.casefold() in (written.name.casefold(), range_name(written.sheet).casefold())


def _sheet_data(package: ExcelPackage, sheet: str) -> Element:
    root = package.edited(package.sheet_part(sheet))
    data = root.find(f"{MAIN}sheetData")
    if data is None:
        raise SsisError(f'"{sheet}" is not a worksheet.')
    if data.prefix:  # New rows are written without a prefix.
        plain = etree.Element(data.tag, nsmap={None: MAIN[1:-1]})
        plain.extend(data)
        root.replace(data, plain)
        data = plain
    if (dimension := root.find(f"{MAIN}dimension")) is not None:
        root.remove(dimension)  # It is optional, and about to be wrong.
    return data


def _numbered(data: Element) -> Iterator[tuple[int, Element]]:
    number = 0
    for row in data.iterchildren(f"{MAIN}row"):
        number = int(row.get("r") or number + 1)
        row.set("r", str(number))  # So that it keeps its place when a row before it goes.
        yield number, row


def _positioned(row: Element) -> Iterator[tuple[int, Element]]:
    position = -1
    for cell in row.iterchildren(f"{MAIN}c"):
        position = column_number(cell.get("r", "").rstrip("0123456789")) if cell.get("r") else position + 1
        cell.set("r", f"{letters(position)}{row.get('r')}")
        yield position, cell


def _last_filled(data: Element) -> int:
    rows = reversed(list(_numbered(data)))
    return next((number for number, row in rows if any(len(cell) for cell in row)), 0)
