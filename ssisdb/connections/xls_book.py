"""Changes the sheets, names and cells of an .xls workbook, and leaves its other records as they were."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from ssisdb.connections.excel_areas import Area
from ssisdb.connections.xls_records import MAX_RECORD_BYTES, Record, Type, read_records, text_at, write_records
from ssisdb.errors import SsisError, Unsupported

Cell = tuple[int, str | bool | float, int | None]  # the column, the value and the style

_BLANKS = {Type.BLANK, Type.MUL_BLANK}
_VALUES = {Type.FORMULA, Type.NUMBER, Type.RK, Type.MUL_RK, Type.BOOL_ERR, Type.LABEL, Type.LABEL_SST, Type.RSTRING}
_CELL_TABLE = _BLANKS | _VALUES | {Type.ROW, Type.STRING, Type.ARRAY, Type.TABLE, Type.SHARED_FORMULA, Type.CONTINUE}
_AFTER_CELLS = {Type.DRAWING, Type.OBJ, Type.NOTE, Type.WINDOW_2, Type.BOF, Type.EOF}
_PLAIN_STYLE = 15  # The format puts the default cell style here.
_AREA = struct.Struct("<BHHHHH")  # a formula of one token: a link to a sheet, two rows and two columns
_AREA_TOKEN, _LOST_AREA_TOKEN = 0x3B, 0x3D
_THIS_BOOK = b"\x01\x04"
_BUILT_IN_NAME = 0x20
_DIMENSIONS = struct.Struct("<IIHHH")  # the first row and the one after the last, and likewise for columns
_EMPTY_SHEET = (
    Record(Type.BOF, struct.pack("<HHHHII", 0x600, 0x10, 0xDBB, 0x7CC, 0, 6)),
    Record(Type.DIMENSIONS, bytes(_DIMENSIONS.size)),
    Record(Type.WINDOW_2, struct.pack("<HHHI8x", 0xB6, 0, 0, 0x40)),
    Record(Type.EOF, b""),
)


class XlsBook:
    max_rows, max_columns = 65_536, 256

    def __init__(self, path: Path, *, names_only: bool = False) -> None:
        self._own, self._sheets = read_records(path, whole=not names_only)

    @property
    def sheets(self) -> list[str]:
        return [text_at(data, 7, data[6])[0] for _, data in self._all(Type.BOUND_SHEET)]

    @property
    def counts_from_1904(self) -> bool:
        return any(any(data) for _, data in self._all(Type.DATE_1904))

    def named_ranges(self) -> dict[str, Area]:
        ranges, sheets, links, own_book = {}, self.sheets, self._links(), self._own_book()
        for _, name, formula in self._names():
            if len(formula) == _AREA.size and formula[0] == _AREA_TOKEN:
                _, link, top, bottom, left, right = _AREA.unpack(formula)
                if link < len(links) and links[link][0] == own_book and links[link][1] < len(sheets):
                    sheet = sheets[links[link][1]]
                    ranges[name.casefold()] = Area(sheet, top, left & 0xFF, bottom, right & 0xFF, True, name)
        return ranges

    def name_range(self, name: str, area: Area | None) -> None:
        """Define or move a named range. Formulas count the names, so one that is removed stays, as #REF!."""
        link = 0 if area is None else self._link_to(area.sheet)
        for place, own, old in self._names():
            if own.casefold() == name.casefold():
                data = self._own[place].data
                start = text_at(data, 14, data[3])[1]
                formula = bytes([_LOST_AREA_TOKEN]) + old[1:] if area is None else _formula(link, area)
                size = struct.pack("<H", len(formula))
                self._own[place] = Record(
                    Type.NAME, data[:4] + size + data[6:start] + formula + data[start + len(old) :]
                )
                return
        if area is not None:
            text = name.encode("utf-16-le")
            data = struct.pack("<3xBH8xB", len(text) // 2, _AREA.size, 1) + text + _formula(link, area)
            self._add(Record(Type.NAME, data), Type.EXTERN_SHEET, Type.NAME)

    def add_sheet(self, name: str) -> None:
        text = name.encode("utf-16-le")
        self._add(Record(Type.BOUND_SHEET, struct.pack("<6xBB", len(text) // 2, 1) + text), Type.BOUND_SHEET)
        self._sheets.append(list(_EMPTY_SHEET))
        for place, data in self._all(Type.TAB_ID):
            unused = max((id for (id,) in struct.iter_unpack("<H", data)), default=0) + 1
            self._own[place] = Record(Type.TAB_ID, data + struct.pack("<H", unused))
        for place, data in self._all(Type.SUP_BOOK):
            if data[2:] == _THIS_BOOK:
                self._own[place] = self._own_book_record()

    def style(self, number_format: int) -> int:
        """Return the index of a plain cell style with one of Excel's built-in number formats."""
        styles = [data for _, data in self._all(Type.XF)]
        wanted = bytearray(styles[_PLAIN_STYLE])
        wanted[2:4] = struct.pack("<H", number_format)
        wanted[9] |= 0x04  # The number format is its own, not its parent's.
        if wanted not in styles:
            self._add(Record(Type.XF, bytes(wanted)), Type.XF)
            self._own = [record for record in self._own if record.type != Type.XF_CRC]
            return len(styles)
        return styles.index(bytes(wanted))

    def last_filled(self, sheet: str) -> int:
        records, table = self._cell_table(sheet)
        return max((_extent(record)[0] + 1 for record in records[table] if record.type in _VALUES), default=0)

    def clear(self, area: Area) -> None:
        def stays(record: Record) -> bool:
            if record.type not in _VALUES:
                return True
            row, left, right = _extent(record)
            if not (area.top <= row <= area.bottom and area.left <= right and left <= area.right):
                return True
            if record.type == Type.FORMULA or left < area.left or right > area.right:
                raise Unsupported("DROP TABLE on cells of an .xls workbook that hold formulas or adjoin other numbers")
            return False

        records, table = self._cell_table(area.sheet)
        records[table] = filter(stays, records[table])

    def write_header(self, sheet: str, names: Sequence[str]) -> None:
        self.append(sheet, 0, 1, [[(position, name, None) for position, name in enumerate(names)]])

    def append(self, sheet: str, last: int, count: int, rows: Iterable[Iterable[Cell]]) -> None:
        """Write `count` rows below the first `last`, where all cells must be empty."""
        if not self._all(Type.SST):
            self._own.insert(-1, Record(Type.SST, bytes(8)))
        [(place, head)] = self._all(Type.SST)
        uses, known = struct.unpack_from("<II", head)
        strings: dict[str, int] = {}
        cells, columns = [], set()
        for row, values in enumerate(rows, last):
            for column, value, style in values:
                start = struct.pack("<HHH", row, min(column, self.max_columns), style or _PLAIN_STYLE)
                columns.add(column)
                if isinstance(value, str):
                    uses += 1
                    number = strings.setdefault(value, known + len(strings))
                    cells.append(Record(Type.LABEL_SST, start + struct.pack("<I", number)))
                elif isinstance(value, bool):
                    cells.append(Record(Type.BOOL_ERR, start + bytes([value, 0])))
                else:
                    cells.append(Record(Type.NUMBER, start + struct.pack("<d", value)))
        if max(columns, default=0) >= self.max_columns:
            raise SsisError(f"A sheet of an .xls workbook has {self.max_columns} columns. Use an .xlsx file.")
        self._own[place] = Record(Type.SST, struct.pack("<II", uses, known + len(strings)) + head[8:])
        end = self._end_of(place)
        self._own[end - 1 : end] = _with_strings(self._own[end - 1], strings)
        records, table = self._cell_table(sheet)
        kept = (one for one in records[table] if not (one.type in _BLANKS and last <= _extent(one)[0] < last + count))
        top, bottom, left, right, _ = _DIMENSIONS.unpack(records[table.start - 1].data)
        size = min(top, last), max(bottom, last + count), min([left, *columns]), max([right - 1, *columns]) + 1
        records[table.start - 1 : table.stop] = [Record(Type.DIMENSIONS, _DIMENSIONS.pack(*size, 0)), *kept, *cells]

    def save(self, destination: Path) -> None:
        write_records(destination, self._own, self._sheets)

    def _all(self, type: Type) -> list[tuple[int, bytes]]:
        return [(place, record.data) for place, record in enumerate(self._own) if record.type == type]

    def _end_of(self, place: int) -> int:
        """Return the place after a record and those that continue it."""
        place += 1
        while self._own[place].type == Type.CONTINUE:
            place += 1
        return place

    def _add(self, record: Record, *after: Type) -> None:
        self._own.insert(self._end_of(max(at for at, other in enumerate(self._own) if other.type in after)), record)

    def _cell_table(self, sheet: str) -> tuple[list[Record], slice]:
        """Return the sheet's records, and where its cells are: after DIMENSIONS, and before what lies over them."""
        records = self._sheets[self.sheets.index(sheet)]
        start = next((at + 1 for at, record in enumerate(records) if record.type == Type.DIMENSIONS), 0)
        if not start or records[0].data[2:4] != _EMPTY_SHEET[0].data[2:4]:
            raise SsisError(f'"{sheet}" is not a worksheet.')
        stop = next(at for at in range(start, len(records)) if records[at].type in _AFTER_CELLS)
        if any(record.type in _VALUES for record in takewhile(lambda one: one.type != Type.BOF, records[stop:])):
            raise Unsupported("Writing an .xls workbook whose records are out of order")
        last = next((at for at in reversed(range(start, stop)) if records[at].type in _CELL_TABLE), stop - 1)
        return records, slice(start, last + 1)

    def _names(self) -> Iterator[tuple[int, str, bytes]]:
        """Yield the place, text and formula of each name that a user or Jet defined."""
        for place, data in self._all(Type.NAME):
            if not data[0] & _BUILT_IN_NAME:
                name, end = text_at(data, 14, data[3])
                yield place, name, data[end : end + int.from_bytes(data[4:6], "little")]

    def _own_book(self) -> int | None:
        return next((at for at, (_, data) in enumerate(self._all(Type.SUP_BOOK)) if data[2:] == _THIS_BOOK), None)

    def _own_book_record(self) -> Record:
        return Record(Type.SUP_BOOK, struct.pack("<H", len(self._sheets)) + _THIS_BOOK)

    def _links(self) -> list[tuple[int, ...]]:
        """Return the book, first sheet and last sheet of each link by which formulas name sheets."""
        return [link for _, data in self._all(Type.EXTERN_SHEET) for link in struct.iter_unpack("<HHH", data[2:])]

    def _link_to(self, sheet: str) -> int:
        if self._own_book() is None:
            books = (Type.SUP_BOOK, Type.EXTERN_NAME, Type.XCT, Type.CRN)
            self._add(self._own_book_record(), Type.BOUND_SHEET, Type.COUNTRY, *books)
        if not self._all(Type.EXTERN_SHEET):
            self._add(Record(Type.EXTERN_SHEET, bytes(2)), Type.SUP_BOOK, Type.EXTERN_NAME, Type.XCT, Type.CRN)
        links, wanted = self._links(), (self._own_book() or 0, *[self.sheets.index(sheet)] * 2)
        if wanted not in links:
            links.append(wanted)
            data = struct.pack("<H", len(links)) + b"".join(struct.pack("<HHH", *link) for link in links)
            self._own[self._all(Type.EXTERN_SHEET)[0][0]] = Record(Type.EXTERN_SHEET, data)
        return links.index(wanted)


def _formula(link: int, area: Area) -> bytes:
    return _AREA.pack(_AREA_TOKEN, link, area.top, area.bottom, area.left, area.right)


def _extent(cell: Record) -> tuple[int, int, int]:
    """Return the row, and the first and last column, of a record of cells."""
    row, left = struct.unpack_from("<HH", cell.data)
    return row, left, int.from_bytes(cell.data[-2:], "little") if cell.type in (Type.MUL_RK, Type.MUL_BLANK) else left


def _with_strings(last: Record, strings: Iterable[str]) -> Iterator[Record]:
    """Add to the last record of the shared strings. Each piece of a string starts by saying that it is UTF-16."""
    type, data = last
    for string in strings:
        text = string.encode("utf-16-le")
        if len(data) + 3 + len(text[:4]) > MAX_RECORD_BYTES:  # A string's length stays with its first character.
            yield Record(type, data)
            type, data = Type.CONTINUE, b""
        data += struct.pack("<H", len(text) // 2)
        while len(data) + 1 + len(text) > MAX_RECORD_BYTES:
            cut = (MAX_RECORD_BYTES - len(data) - 1) // 2 * 2
            cut -= 2 * (0xDC <= text[cut + 1] <= 0xDF)  # A surrogate pair stays together.
            yield Record(type, data + b"\x01" + text[:cut])
            type, data, text = Type.CONTINUE, b"", text[cut:]
        data += b"\x01" + text
    yield Record(type, data)
