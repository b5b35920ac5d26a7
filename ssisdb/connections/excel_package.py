"""The parts of an .xlsx file. It is changed in place, so that all else in a user's workbook stays as it was."""

import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lxml import etree

from ssisdb.connections.excel_areas import Area, area_of, column_number, letters, unquoted
from ssisdb.connections.link import CANNOT_CONNECT
from ssisdb.dtsx.xml import Element, safe_parser
from ssisdb.errors import SsisError, Unsupported

MAX_CELLS = 100_000_000
MAX_UNPACKED_BYTES = 2 << 30
MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_DIMENSION = re.compile(rb'dimension ref="[A-Z\d]+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*+><(?!/)')
_AFTER_SHEETS = ("sheets", "functionGroups", "externalReferences")


class ExcelPackage:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._trees: dict[str, Element] = {}
        self._changed: dict[str, Iterable[bytes] | None] = {}  # None to write its tree
        with self._archive() as archive:
            self._names = set(archive.namelist())
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise SsisError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
        self._workbook = self._related("", "/officeDocument")

    @property
    def sheets(self) -> list[str]:
        return [sheet.get("name", "") for sheet in self.part(self._workbook).iterfind("{*}sheets/*")]

    @property
    def counts_from_1904(self) -> bool:
        settings = self.part(self._workbook).find("{*}workbookPr")
        return settings is not None and settings.get("date1904") in ("1", "true")

    def named_ranges(self) -> dict[str, Area]:
        ranges = {}
        for saved in self.part(self._workbook).iterfind("{*}definedNames/*"):
            sheet, _, cells = (saved.text or "").rpartition("!")
            name, sheet = saved.get("name", ""), unquoted(sheet)
            if not name.startswith("_xlnm") and sheet in self.sheets and (area := area_of(sheet, cells)):
                ranges[name.casefold()] = replace(area, name=name)
        return ranges

    def name_range(self, name: str, area: Area | None) -> None:
        """Define, move or remove a named range."""
        workbook = self.edited(self._workbook)
        names = workbook.find(f"{MAIN}definedNames")
        if names is None:
            names = etree.Element(f"{MAIN}definedNames")
            [child for child in workbook if str(child.tag).removeprefix(MAIN) in _AFTER_SHEETS][-1].addnext(names)
        saved = next((child for child in names if child.get("name", "").casefold() == name.casefold()), None)
        if area is not None:
            (etree.SubElement(names, f"{MAIN}definedName", name=name) if saved is None else saved).text = area.formula
        elif saved is not None:
            names.remove(saved)
        if not len(names):
            workbook.remove(names)

    def sheet_part(self, sheet: str) -> str:
        saved = self.part(self._workbook).findall("{*}sheets/*")[self.sheets.index(sheet)]
        return self._related(self._workbook, id=saved.get(f"{{{_OFFICE}}}id"))

    def check_extent(self, sheet: str) -> None:
        """A sheet is read as a full grid, so one stray value in a far corner could take all memory."""
        with self._archive() as archive, archive.open(self.sheet_part(sheet)) as file:
            data = file.read(1 << 16)
            claimed = _DIMENSION.search(data)
            if claimed and (column_number(claimed[1].decode()) + 1) * int(claimed[2]) <= MAX_CELLS:
                return
            columns = rows = 0  # Formatting alone also stretches the claim, so look at the cells that hold something.
            while data:
                filled = _FILLED_CELL.findall(data)
                columns = max([columns, *(column_number(name.decode()) + 1 for name in {name for name, _ in filled})])
                rows = max(rows, int(filled[-1][1])) if filled else rows
                data = (more := file.read(1 << 22)) and data[-200:] + more
        if columns * rows > MAX_CELLS:
            raise SsisError(
                f'The sheet "{sheet}" reaches to {letters(columns - 1)}{rows}, which is more than the limit of '
                f"{MAX_CELLS:,} cells. Look for a stray value far from the data."
            )

    def add_sheet(self, name: str) -> None:
        relations, sheets = self.edited(_relations(self._workbook)), self.edited(self._workbook).find(f"{MAIN}sheets")
        assert sheets is not None
        folder, ids = posixpath.dirname(self._workbook), {relation.get("Id") for relation in relations}
        number = max(int(sheet.get("sheetId", 0)) for sheet in sheets) + 1
        while f"rId{number}" in ids or f"{folder}/worksheets/sheet{number}.xml" in self._names:
            number += 1
        target, id = f"worksheets/sheet{number}.xml", f"rId{number}"
        part = posixpath.join(folder, target)
        _sibling(relations, "Relationship", Id=id, Type=f"{_OFFICE}/worksheet", Target=target)
        _sibling(self.edited("[Content_Types].xml"), "Override", PartName=f"/{part}", ContentType=_SHEET_TYPE)
        _sibling(sheets, "sheet", name=name, sheetId=str(number)).set(f"{{{_OFFICE}}}id", id)
        self._trees[part] = etree.fromstring(f'<worksheet xmlns="{MAIN[1:-1]}"><sheetData/></worksheet>')
        self._changed[part] = None

    def style(self, number_format: int) -> int:
        """Return the index of a plain cell style with one of Excel's built-in number formats."""
        styles = self.edited(self._related(self._workbook, "/styles")).find(f"{MAIN}cellXfs")
        if styles is None:
            raise SsisError(f"{self.path} has no cell styles. Save it again in Excel.")
        wanted = {"numFmtId": str(number_format), "fontId": "0", "fillId": "0", "borderId": "0"}
        for index, style in enumerate(styles):
            if wanted.items() <= dict(style.items()).items():
                return index
        _sibling(styles, "xf", **wanted, applyNumberFormat="1")
        styles.set("count", str(len(styles)))
        return len(styles) - 1

    def _recalculate_on_opening(self) -> None:
        """Formulas that read the changed cells hold old results, and Excel rejects a chain that lists a cell gone."""
        settings = self.edited(self._workbook).find(f"{MAIN}calcPr")
        if settings is not None:
            settings.set("fullCalcOnLoad", "1")
        for part, attribute in ((_relations(self._workbook), "Target"), ("[Content_Types].xml", "PartName")):
            for child in list(self.edited(part)):
                if child.get(attribute, "").endswith("calcChain.xml"):
                    self.part(part).remove(child)
        self._names = {name for name in self._names if not name.endswith("calcChain.xml")}

    def part(self, name: str) -> Element:
        if name not in self._trees:
            with self._archive() as archive, archive.open(name) as file:
                self._trees[name] = etree.parse(file, safe_parser()).getroot()
        return self._trees[name]

    def edited(self, name: str) -> Element:
        if not str(self.part(self._workbook).tag).startswith(MAIN):
            raise Unsupported("Writing a Strict Open XML workbook")
        self._changed.setdefault(name, None)
        return self.part(name)

    def replace(self, name: str, pieces: Iterable[bytes]) -> None:
        self._changed[name] = pieces

    def save(self, destination: Path) -> None:
        self._recalculate_on_opening()
        with self._archive() as old, zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
            for name in dict.fromkeys([*filter(self._names.__contains__, old.namelist()), *self._changed]):
                with new.open(name, "w") as file:
                    if name not in self._changed:
                        with old.open(name) as source:
                            shutil.copyfileobj(source, file)
                    else:
                        file.writelines(self._changed[name] or [serialized(self._trees[name])])

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (zipfile.BadZipFile, KeyError, etree.XMLSyntaxError) as error:
            raise SsisError(f"{self.path} is not an .xlsx workbook, or is damaged: {error}.", CANNOT_CONNECT) from None

    def _related(self, source: str, type_ending: str = "", id: str | None = None) -> str:
        for relation in self.part(_relations(source)):
            if relation.get("Type", "").endswith(type_ending) and id in (None, relation.get("Id")):
                target = posixpath.join("/", posixpath.dirname(source), relation.get("Target", ""))
                return posixpath.normpath(target).lstrip("/")
        raise SsisError(f"{self.path} lacks its part {type_ending or id}. Save it again in Excel.", CANNOT_CONNECT)


def serialized(root: Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def _relations(part: str) -> str:
    return posixpath.join(posixpath.dirname(part), "_rels", posixpath.basename(part) + ".rels")


def _sibling(parent: Element, tag: str, /, **attributes: str) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)
