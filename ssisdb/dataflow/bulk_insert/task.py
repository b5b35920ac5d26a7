"""The Bulk Insert Task. The file is read here and sent as a fast load, so the server need not see it."""

import re
from collections.abc import Iterator

import polars as pl

from ssisdb.connections.link import Block, LoadOptions
from ssisdb.connections.manager import DATABASE_KINDS
from ssisdb.dataflow.bulk_insert.file import TerminatedFile
from ssisdb.dtsx.details import DataFileType
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.task import Task, TaskContext

FAILED = 0xC002F304
_CODE_PAGES = {"": 1252, "RAW": 1252, "ACP": 1252, "OEM": 437}
_CHARACTERS = {"CR": "\r", "LF": "\n", "t": "\t", "\\r": "\r", "\\n": "\n", "\\t": "\t", "\\0": "\0"}
_NAMES = re.compile(r"^(?:Comma|Semicolon|Colon|Vertical Bar|Tab) (?=\{)", re.IGNORECASE)


class BulkInsertTask(Task):
    def check(self, context: TaskContext) -> Iterator[SsisError]:
        properties = context.properties
        context.connection(properties.text("SourceConnection")).require("FILE", "FLATFILE")
        context.connection(properties.text("DestinationConnection")).require(*DATABASE_KINDS)
        if properties.flag("UseFormatFile"):
            yield Unsupported("A format file in the Bulk Insert Task")
        if not properties.text("DestinationTableName") and "DestinationTableName" not in self.definition.expressions:
            yield SsisError("No destination table is specified.", 0xC0029105)
        _code_page(properties)

    def execute(self, context: TaskContext) -> None:
        properties, flag = context.properties, context.properties.flag
        options = LoadOptions(
            flag("KeepNulls"), flag("CheckConstraints", True), flag("FireTriggers"), flag("TableLock")
        )
        file = TerminatedFile(
            context.connection(properties.text("SourceConnection")).path(),
            _code_page(properties),
            _terminator(properties.text("FieldTerminator") or "\t"),
            _terminator(properties.text("RowTerminator") or "\r\n"),
        )
        batch_rows, allowed = properties.integer("BatchSize"), properties.integer("MaximumErrors")
        written = uncommitted = 0
        with context.database(properties.text("DestinationConnection")) as database, database.use(writes=True) as link:
            table = link.name(properties.text("DestinationTableName"))
            fields = link.describe(table)
            loaded = [not field.generated and (flag("KeepIdentity") or not field.identity) for field in fields]
            rows = range(max(properties.integer("FirstRow"), 1), (properties.integer("LastRow") or 2**62) + 1)
            own = not link.in_transaction
            try:
                for block, problems in file.blocks(link, fields, loaded, rows, context.locale_id):
                    for problem in problems:
                        allowed -= 1
                        if allowed < 0:
                            raise SsisError(problem, FAILED)
                        context.warning(f"{problem} The row is left out.")
                    start = 0
                    while start < block.height:
                        part = block.slice(start, batch_rows - uncommitted if batch_rows > 0 else block.height)
                        if own and not link.in_transaction:
                            link.begin()
                        for some in [part] if options.keep_nulls else _leaving_out_defaults(part):
                            link.load(table, some, options)
                        start += part.height
                        written += part.height
                        uncommitted += part.height
                        if uncommitted == batch_rows:
                            uncommitted = 0
                            if own:
                                link.commit()
                if own and link.in_transaction:
                    link.commit()
            finally:
                if own and link.in_transaction:
                    link.rollback()
        context.execution_value = written


def _leaving_out_defaults(block: Block) -> Iterator[Block]:
    """An empty field takes its column's default. A NOT NULL column can only get that by being left out."""
    pairs = list(zip(block.fields, block.columns, strict=True))
    gaps = {field.name: values.is_null() for field, values in pairs if not field.nullable and values.has_nulls()}
    if not gaps:
        yield block
        return
    start = 0
    # In runs, so that the rows keep their order, and with it their identity values.
    for length, empty in pl.DataFrame(gaps).to_struct().rle().struct.unnest().iter_rows():
        kept = [(field, values) for field, values in pairs if not empty.get(field.name)] or pairs
        yield Block([field for field, _ in kept], [values.slice(start, length) for _, values in kept])
        start += length


def _code_page(properties: Properties) -> int:
    kind = properties.choice("DataFileType", DataFileType.CHAR)
    if kind in (DataFileType.NATIVE, DataFileType.WIDE_NATIVE):
        raise Unsupported("A native data file in the Bulk Insert Task")
    if kind is DataFileType.WIDE_CHAR:
        return 1200
    return _CODE_PAGES.get(properties.text("CodePage").strip().upper()) or properties.integer("CodePage")


def _terminator(saved: str) -> str:
    r"""Read `Comma {,}`, `{CR}{LF}`, `Tab`, `\t` or the characters themselves."""
    if saved.lower() == "tab":
        return "\t"
    return re.sub(
        r"\{(CR|LF|.)\}|(\\[rnt0])",
        lambda found: _CHARACTERS.get(found[1] or found[2], found[1]),
        _NAMES.sub("", saved),
    )
