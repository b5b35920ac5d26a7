"""Changes the cells of an .xlsx workbook."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from lxml import etree

from ssisdb.connections.excel_areas import MAX_ROWS, Area, column_number, letters
from ssisdb.connections.excel_package import MAIN, ExcelPackage, serialized
from ssisdb.dtsx.xml import Element
from ssisdb.errors import SsisError

_MARK = "new rows"


class XlsxBook(ExcelPackage):
    max_rows = MAX_ROWS

    def last_filled(self, sheet: str) -> int:
        rows = reversed(list(_numbered(self._sheet_data(sheet))))
        return next((number for number, row in rows if any(len(cell) for cell in row)), 0)

    def clear(self, area: Area) -> None:
        data = self._sheet_data(area.sheet)
        for number, row in list(_numbered(data)):
            if area.top < number <= area.bottom + 1:
                for position, cell in list(_positioned(row)):
                    if area.left <= position <= area.right:
                        row.remove(cell)
                if not len(row):
                    data.remove(row)

    def write_header(self, sheet: str, names: Sequence[str]) -> None:
        data = self._sheet_data(sheet)
        data.clear()
        row = etree.SubElement(data, f"{MAIN}row", r="1")
        for position, column in enumerate(names):
            cell = etree.SubElement(row, f"{MAIN}c", r=f"{letters(position)}1", t="inlineStr")
            etree.SubElement(etree.SubElement(cell, f"{MAIN}is"), f"{MAIN}t").text = column

    def append(self, sheet: str, last: int, count: int, rows: Iterable[bytes]) -> None:
        """Write the XML of `count` rows below the first `last`, where all cells must be empty."""
        data = self._sheet_data(sheet)
        place = 0
        for number, row in list(_numbered(data)):
            if number <= last:
                place += 1
            elif number <= last + count:
                data.remove(row)  # It is formatted, but empty.
        data.insert(place, etree.Comment(_MARK))
        part = self.sheet_part(sheet)
        before, after = serialized(self.part(part)).rsplit(f"<!--{_MARK}-->".encode(), 1)
        self.replace(part, chain([before], rows, [after]))

    def _sheet_data(self, sheet: str) -> Element:
        root = self.edited(self.sheet_part(sheet))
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
