"""The files that BULK INSERT and OPENROWSET(BULK) read, and their text as rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ssisdb.localserver.errors import Ends, NotSupported, SqlError
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import TableColumn
from ssisdb.localserver.values import text
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import assigner, converter
from ssisdb.localserver.values.operation import Converter

_READ_CHARACTERS = 1 << 20
_CODE_PAGES = {"ACP": "cp1252", "RAW": "cp1252", "OEM": "cp437", "65001": "utf-8-sig"}
_SIGNATURES = {b"\xff\xfe": "utf-16", b"\xef\xbb": "utf-8-sig"}
_ESCAPES = {r"\t": "\t", r"\n": "\n", r"\r": "\r", r"\0": "\0", "\\\\": "\\"}


def open_file(frame: Frame, path: str) -> BinaryIO:
    if not frame.context.sysadmin:
        raise SqlError(4834, "You do not have permission to use the bulk load statement.", ends=Ends.BATCH)
    file = Path(text.to_python(path))
    try:
        if file.is_file():
            return file.open("rb")
    except OSError as error:
        raise SqlError(
            4861, f'Cannot bulk load because the file "{path}" could not be opened: {error.strerror}.'
        ) from None
    message = f'Cannot bulk load. The file "{path}" does not exist or you don\'t have file access rights.'
    raise SqlError(4860, message, ends=Ends.BATCH)


def _terminator(written: str) -> str:
    if re.fullmatch("0x([0-9a-f]{2})+", written.lower()):
        return bytes.fromhex(written[2:]).decode("latin-1").replace("\0", "") or "\0"
    if not written:
        raise NotSupported("An empty terminator")
    for escape, character in _ESCAPES.items():
        written = written.replace(escape, character)
    return written


def records(file: BinaryIO, options: dict[str, str], width: int) -> Iterator[list[str]]:
    kind, page = options.get("DATAFILETYPE", "char").lower(), options.get("CODEPAGE", "RAW").upper()
    is_csv = options.get("FORMAT", "").upper() == "CSV"
    if kind not in ("char", "widechar") or ("FORMAT" in options and not is_csv):
        raise NotSupported(f"BULK INSERT of the format {options.get('FORMAT', kind)}")
    encoding = "utf-16" if kind == "widechar" else _CODE_PAGES.get(page, f"cp{page}")
    # As on SQL Server, a Unicode signature wins over the options.
    encoding = _SIGNATURES.get(file.read(2), encoding)
    file.seek(0)
    between, ending = (
        _terminator(options.get("FIELDTERMINATOR", "," if is_csv else r"\t")),
        options.get("ROWTERMINATOR", r"\n"),
    )
    try:
        reader = io.TextIOWrapper(file, encoding=encoding, newline="")
    except LookupError:
        raise NotSupported(f"The code page {page}") from None
    found: Iterator[list[str]]
    if is_csv:
        if len(between) != 1 or len(options.get("FIELDQUOTE", '"')) != 1 or _terminator(ending) not in ("\n", "\r\n"):
            raise NotSupported("FORMAT = 'CSV' with these terminators")
        csv.field_size_limit(t.MAX_VALUE_BYTES)
        found = csv.reader(reader, delimiter=between, quotechar=options.get("FIELDQUOTE", '"'), strict=True)
    else:
        lines = _lines(reader, _terminator(ending))
        found = ((line.removesuffix("\r") if ending == r"\n" else line).split(between, width - 1) for line in lines)
    try:
        yield from islice(found, max(int(options.get("FIRSTROW", 1)) - 1, 0), int(options.get("LASTROW", 0)) or None)
    except (UnicodeError, csv.Error) as error:
        raise SqlError(
            4879, f"Bulk load failed: the file is not what the options say ({error}).", ends=Ends.BATCH
        ) from None


def _lines(reader: io.TextIOBase, ending: str) -> Iterator[str]:
    rest = ""
    while block := reader.read(max(_READ_CHARACTERS, len(rest))):
        *lines, rest = (rest + block).split(ending)
        yield from lines
    if rest:
        yield rest


def _field_reader(column: TableColumn) -> Converter:
    if column.type.kind in t.BINARIES:
        change = converter(t.VARCHAR_MAX, column.type, explicit=True, style=2)
    else:
        change = assigner(t.NVARCHAR_MAX, column.type, column=column.name)
    return change or str


def converted(
    records: Iterator[list[str]], columns: Sequence[TableColumn], wanted: Sequence[int], first: int
) -> Iterator[Row]:
    """SQL Server skips up to MAXERRORS bad rows and loads the rest; here the first one fails the load."""
    readers = [(at, _field_reader(columns[at])) for at in wanted]
    for number, fields in enumerate(records, first):
        if len(fields) != len(columns):
            message = f"Bulk load: row {number} has {len(fields)} fields where the table has {len(columns)} columns."
            raise SqlError(4832, message, ends=Ends.BATCH)
        row = []
        for at, read in readers:
            try:
                row.append(read(text.from_python(fields[at])) if fields[at] else None)
            except SqlError as error:
                truncated = error.number in (2628, 8152)
                cause = "truncation" if truncated else "type mismatch or invalid character for the specified codepage"
                message = (
                    f"Bulk load data conversion error ({cause}) for row {number}, column {at + 1} ({columns[at].name})."
                )
                raise SqlError(4863 if truncated else 4864, message) from None
        yield row
