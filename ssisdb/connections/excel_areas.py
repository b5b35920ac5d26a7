"""The cells that a table's name stands for: a sheet, a part of one, or a named range."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ssisdb.errors import SsisError

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_CELLS = re.compile(r"\$?([A-Z]{1,3})?\$?(\d+)?(?:(:)\$?([A-Z]{1,3})?\$?(\d+)?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Area:
    """Cells of a sheet, counted from 0, ends included."""

    sheet: str
    top: int = 0
    left: int = 0
    bottom: int = MAX_ROWS - 1
    right: int = MAX_COLUMNS - 1
    explicit: bool = False
    name: str = ""  # of a named range

    @property
    def formula(self) -> str:
        sheet = self.sheet.replace("'", "''")
        return f"'{sheet}'!${letters(self.left)}${self.top + 1}:${letters(self.right)}${self.bottom + 1}"


def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1


def range_name(table: str) -> str:
    """Return the name that Jet gives a table's range and sheet."""
    return re.sub(r"^(?=\d)|\W", "_", table)


def unquoted(table: str) -> str:
    table = table.strip()
    for opening, closing in ("[]", "``", '""', "''"):
        if len(table) > 1 and table[0] == opening and table[-1] == closing:
            table = table[1:-1].replace(closing * 2, closing)
    return table


def find_area(table: str, sheets: Sequence[str], ranges: Mapping[str, Area], workbook: str) -> Area:
    """Find `Sheet$`, `Sheet$A2:C9`, a named range, or a sheet by its bare name."""
    table = unquoted(table)
    name, dollar, cells = table.rpartition("$")
    if not dollar:
        name = table
        if found := ranges.get(table.casefold()) or ranges.get(range_name(table).casefold()):
            return found
    for spelling in (name, name.strip("'"), name.replace("#", "."), range_name(name)):
        for sheet in sheets:
            if sheet.casefold() == spelling.casefold() and (area := area_of(sheet, cells if dollar else "")):
                return area
    tables = ", ".join([*(f"{sheet}$" for sheet in sheets), *(area.name for area in ranges.values())])
    raise SsisError(f'{workbook} has no sheet or range "{table}"; it has {tables}.', 0xC02020E8)


def area_of(sheet: str, cells: str) -> Area | None:
    if not cells:
        return Area(sheet)
    found = _CELLS.fullmatch(cells.strip())
    if found is None:
        return None
    left, top, colon, right, bottom = found.groups()
    if not colon:
        right, bottom = left, top
    rows = int(top or 1) - 1, int(bottom or MAX_ROWS) - 1
    return Area(sheet, rows[0], column_number(left or "A"), rows[1], column_number(right or "XFD"), explicit=True)
