"""The records of an .xls file (BIFF8, as [MS-XLS] specifies it): those of the workbook, then those of each sheet."""

import struct
from collections.abc import Iterable, Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import olefile

from ssisdb.connections.link import CANNOT_CONNECT
from ssisdb.errors import SsisError, Unsupported

MAX_RECORD_BYTES = 8224
_BIFF8 = b"\x00\x06"
_TOO_OLD = "Writing a workbook that has a password, or is of Excel 95 or before"
_HEADER = struct.Struct("<HH")


class Type(IntEnum):
    FORMULA = 0x06
    EOF = 0x0A
    EXTERN_SHEET = 0x17
    NAME = 0x18
    NOTE = 0x1C
    DATE_1904 = 0x22
    EXTERN_NAME = 0x23
    FILE_PASS = 0x2F
    CONTINUE = 0x3C
    XCT = 0x59
    CRN = 0x5A
    OBJ = 0x5D
    BOUND_SHEET = 0x85
    COUNTRY = 0x8C
    MUL_RK = 0xBD
    MUL_BLANK = 0xBE
    RSTRING = 0xD6
    DB_CELL = 0xD7
    XF = 0xE0
    DRAWING = 0xEC
    SST = 0xFC
    LABEL_SST = 0xFD
    EXT_SST = 0xFF
    TAB_ID = 0x13D
    SUP_BOOK = 0x1AE
    RECALC_ID = 0x1C1
    DIMENSIONS = 0x200
    BLANK = 0x201
    NUMBER = 0x203
    LABEL = 0x204
    BOOL_ERR = 0x205
    STRING = 0x207
    ROW = 0x208
    INDEX = 0x20B
    ARRAY = 0x221
    TABLE = 0x236
    WINDOW_2 = 0x23E
    RK = 0x27E
    SHARED_FORMULA = 0x4BC
    BOF = 0x809
    XF_CRC = 0x87C


class Record(NamedTuple):
    type: int
    data: bytes


# Optional indexes by file position, which a change makes wrong. Without RECALC_ID, Excel calculates on opening.
_OUTDATED = {Type.INDEX, Type.DB_CELL, Type.EXT_SST, Type.RECALC_ID}


def is_xls(path: Path) -> bool:
    """Go by content: an .xls file keeps its theme as a zip archive, and so may pass for an .xlsx one."""
    return bool(olefile.isOleFile(str(path)))


def read_records(path: Path, *, whole: bool) -> tuple[list[Record], list[list[Record]]]:
    """Return the workbook's records and, if `whole`, each sheet's, provided that they can be written back."""
    with olefile.OleFileIO(str(path)) as container:
        if not container.exists("Workbook"):
            raise Unsupported(_TOO_OLD)
        # The names that start with a control character hold only the file's properties, such as its author.
        others = sorted({entry[0] for entry in container.listdir() if entry[0][0] >= " " and entry[0] != "Workbook"})
        if whole and others:
            raise Unsupported(
                "Writing an .xls workbook with macros, pivot tables or embedded objects",
                f"{path.name} holds {', '.join(others)}, which would be lost. Save it as .xlsx or .xlsm, and use that.",
            )
        stream = container.openstream("Workbook").read()
    try:
        own = list(_substream(stream, 0))
        if not own[0].data.startswith(_BIFF8) or any(record.type == Type.FILE_PASS for record in own):
            raise Unsupported(_TOO_OLD)
        starts = [int.from_bytes(data[:4], "little") for type, data in own if type == Type.BOUND_SHEET and whole]
        return own, [list(_substream(stream, start)) for start in starts]
    except struct.error:
        raise SsisError(f"{path} is damaged: it ends inside a sheet.", CANNOT_CONNECT) from None


def write_records(path: Path, own: list[Record], sheets: list[list[Record]]) -> None:
    from xlwt.CompoundDoc import XlsDoc  # Importing xlwt takes long, and most packages only read.

    parts, start = [_packed(sheet) for sheet in sheets], len(_packed(own))
    places = (place for place, record in enumerate(own) if record.type == Type.BOUND_SHEET)
    for place, part in zip(places, parts, strict=True):
        own[place] = Record(Type.BOUND_SHEET, struct.pack("<I", start) + own[place].data[4:])
        start += len(part)
    XlsDoc().save(str(path), b"".join([_packed(own), *parts]))


def text_at(data: bytes, start: int, length: int) -> tuple[str, int]:
    """Read characters after the byte that says how wide they are; return them and where they end."""
    wide = data[start] & 1
    end = start + 1 + length * (1 + wide)
    return data[start + 1 : end].decode("utf-16-le" if wide else "latin-1", "replace"), end


def _substream(stream: bytes, at: int) -> Iterator[Record]:
    depth = 0  # A chart is a substream inside its sheet's.
    while True:
        type, size = _HEADER.unpack_from(stream, at)
        at += _HEADER.size + size
        if type not in _OUTDATED:
            yield Record(type, stream[at - size : at])
        depth += (type == Type.BOF) - (type == Type.EOF)
        if depth <= 0:
            return


def _packed(records: Iterable[Record]) -> bytes:
    return b"".join(_HEADER.pack(type, len(data)) + data for type, data in records)
