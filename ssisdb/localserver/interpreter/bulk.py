"""Bulk loads: from a client after INSERT BULK, and from a file with BULK INSERT."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.ddl import places
from ssisdb.localserver.errors import Ends, NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.data import load_target
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Step
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.output import Command, Row
from ssisdb.localserver.schema import Table, TableColumn
from ssisdb.localserver.storage.locks import Cancelled
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.values import text
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import assigner, converter
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import Column, SqlType

_CHUNK_ROWS = 5000
_READ_CHARACTERS = 1 << 20
_FILE_OPTIONS = frozenset(
    {
        *(
            "FIELDTERMINATOR",
            "ROWTERMINATOR",
            "FIRSTROW",
            "LASTROW",
            "FORMAT",
            "FIELDQUOTE",
            "CODEPAGE",
            "DATAFILETYPE",
        ),
        *("KEEPIDENTITY", "KEEPNULLS", "CHECK_CONSTRAINTS", "FIRE_TRIGGERS", "MAXERRORS", "TABLOCK", "BATCHSIZE"),
        *("ROWS_PER_BATCH", "KILOBYTES_PER_BATCH", "ORDER"),
    }
)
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


@compiles(tree.BulkInsert, rowcount=None)
def _bulk_insert(node: tree.BulkInsert, binder: Binder) -> Action:
    load_target(binder, node.table)
    return partial(_announce, node) if node.path is None else partial(_load_file, node, node.path)


def _announce(node: tree.BulkInsert, frame: Frame) -> None:
    frame.context.announced_load = node
    frame.done()


def _load_file(node: tree.BulkInsert, path: str, frame: Frame) -> None:
    for option in node.options.keys() - _FILE_OPTIONS:
        raise NotSupported(f"The BULK INSERT option {option}")
    columns = [column for column in load_target(Binder(frame), node.table).columns if not column.computed]
    keeps_identity = "KEEPIDENTITY" in node.options
    wanted = [
        at
        for at, each in enumerate(columns)
        if each.type.kind is not t.Kind.TIMESTAMP and (keeps_identity or not each.identity)
    ]
    with open_file(frame, path) as file:
        rows = _converted(
            _records(file, node.options, len(columns)), columns, wanted, int(node.options.get("FIRSTROW", 1))
        )
        names, types = [columns[at].name for at in wanted], [columns[at].type for at in wanted]
        count = _load(frame, node, names, types, rows, keep_identity=keeps_identity)
    frame.context.rowcount = count
    frame.done(Command.BULK_INSERT, count)


def load_from_client(frame: Frame, columns: Sequence[Column], rows: Iterable[Row]) -> int:
    node, frame.context.announced_load = frame.context.announced_load, None
    if node is None:
        raise SqlError(4022, "Bulk load data was expected but not sent, or sent but not announced.", ends=Ends.BATCH)
    names = node.columns or [column.name for column in columns]
    if len(names) != len(columns):
        raise SqlError(4804, "While reading current row from host, a premature end-of-message was encountered.")
    return _load(frame, node, names, [column.type for column in columns], iter(rows), keep_identity=True)


def _load(
    frame: Frame,
    node: tree.BulkInsert,
    names: Sequence[str],
    types: Sequence[SqlType],
    rows: Iterator[Row],
    *,
    keep_identity: bool,
) -> int:
    context, options = frame.context, node.options
    count = 0

    def loader(binder: Binder) -> Action:
        target = load_target(binder, node.table)
        fires = "FIRE_TRIGGERS" in options
        # Rows go in unchecked unless CHECK_CONSTRAINTS is given, so that takes more than the right to insert.
        unchecked = target if isinstance(target, Table) and "CHECK_CONSTRAINTS" not in options else None
        if unchecked and (unchecked.checks or unchecked.foreign_keys):
            binder.demand(target, "ALTER")
        binder.needs.locks_first = True
        if not fires and binder.triggers(target, "INSERT"):
            binder.demand(target, "ALTER")
        load = compiler.compile_load(
            target,
            names,
            types,
            binder,
            bulk=True,
            keep_identity=keep_identity,
            keep_nulls="KEEP_NULLS" in options or "KEEPNULLS" in options,
            check_constraints="CHECK_CONSTRAINTS" in options,
            fire_triggers=fires,
        )
        # A trigger fires once for the load, and a row may refer to one that comes later.
        self_checked = isinstance(target, Table) and any(key.parent == target.id for key in target.foreign_keys)
        size = None if self_checked or (fires and binder.triggers(target, "INSERT")) else _CHUNK_ROWS

        def run(frame: Frame) -> None:
            nonlocal count
            while chunk := list(islice(rows, size)):
                if context.locker.cancelled.is_set():
                    raise Cancelled
                count += load(frame, chunk)
            if unchecked and count:
                _distrust(frame, unchecked)

        return run

    with context.transaction:
        Step(loader).run(frame)
    return count


def _distrust(frame: Frame, table: Table) -> None:
    checks = tuple(replace(each, trusted=False) for each in table.checks)
    keys = tuple(replace(each, trusted=False) for each in table.foreign_keys)
    if table.database > 0 and (checks, keys) != (table.checks, table.foreign_keys):
        places.change(frame, table.database, [replace(table, checks=checks, foreign_keys=keys)])


def _terminator(written: str) -> str:
    if re.fullmatch("0x([0-9a-f]{2})+", written.lower()):
        return bytes.fromhex(written[2:]).decode("latin-1").replace("\0", "") or "\0"
    if not written:
        raise NotSupported("An empty terminator")
    for escape, character in _ESCAPES.items():
        written = written.replace(escape, character)
    return written


def _records(file: BinaryIO, options: dict[str, str], width: int) -> Iterator[list[str]]:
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
    records: Iterator[list[str]]
    if is_csv:
        if len(between) != 1 or len(options.get("FIELDQUOTE", '"')) != 1 or _terminator(ending) not in ("\n", "\r\n"):
            raise NotSupported("FORMAT = 'CSV' with these terminators")
        records = csv.reader(reader, delimiter=between, quotechar=options.get("FIELDQUOTE", '"'), strict=True)
    else:
        lines = _lines(reader, _terminator(ending))
        records = ((line.removesuffix("\r") if ending == r"\n" else line).split(between, width - 1) for line in lines)
    try:
        yield from islice(records, max(int(options.get("FIRSTROW", 1)) - 1, 0), int(options.get("LASTROW", 0)) or None)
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


def _converted(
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
