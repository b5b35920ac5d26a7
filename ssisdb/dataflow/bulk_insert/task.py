"""The Bulk Insert Task. The file is read here and sent as a fast load, so the server need not see it."""

from collections.abc import Iterator, Sequence

import polars as pl

from ssisdb.connections.link import Block, Field, Link, LoadOptions
from ssisdb.connections.manager import DATABASE_KINDS
from ssisdb.dataflow.bulk_insert.file import DataFile
from ssisdb.dataflow.bulk_insert.layout import from_format_file, terminated
from ssisdb.dtsx.details import DataFileType
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.task import Task, TaskContext

FAILED = 0xC002F304
_CODE_PAGES = {"": 1252, "RAW": 1252, "ACP": 1252, "OEM": 437}
_UTF_16 = 1200


class BulkInsertTask(Task):
    def check(self, context: TaskContext) -> Iterator[SsisError]:
        properties = context.properties
        context.connection(properties.text("SourceConnection")).require("FILE", "FLATFILE")
        context.connection(properties.text("DestinationConnection")).require(*DATABASE_KINDS)
        if properties.flag("UseFormatFile") and properties.text("FormatFile"):
            context.paths.require_mapped(properties.text("FormatFile"))
        if not properties.text("DestinationTableName") and "DestinationTableName" not in self.definition.expressions:
            yield SsisError("No destination table is specified.", 0xC0029105)
        _code_page(properties)

    def execute(self, context: TaskContext) -> None:
        properties, flag = context.properties, context.properties.flag
        options = LoadOptions(
            flag("KeepNulls"), flag("CheckConstraints", True), flag("FireTriggers"), flag("TableLock")
        )
        batch_rows, written = max(properties.integer("BatchSize"), 0), 0
        with context.database(properties.text("DestinationConnection")) as database, database.use(writes=True) as link:
            table = link.name(properties.text("DestinationTableName"))
            own = not link.in_transaction
            try:
                for block in _good_rows(context, link, link.describe(table)):
                    while block.height:
                        part = block.slice(0, batch_rows - written % batch_rows) if batch_rows else block
                        if own and not link.in_transaction:
                            link.begin()
                        for some in [part] if options.keep_nulls else _leaving_out_defaults(part):
                            link.load(table, some, options)
                        block, written = block.slice(part.height, block.height), written + part.height
                        if own and batch_rows and not written % batch_rows:
                            link.commit()
                if own and link.in_transaction:
                    link.commit()
            finally:
                if own and link.in_transaction:
                    link.rollback()
        context.execution_value = written


def _good_rows(context: TaskContext, link: Link, fields: Sequence[Field]) -> Iterator[Block]:
    properties = context.properties
    if properties.flag("UseFormatFile"):
        layout = from_format_file(context.paths.local(properties.text("FormatFile")), len(fields))
    else:
        ends = properties.text("FieldTerminator") or "\t", properties.text("RowTerminator") or "\r\n"
        layout = terminated(*ends, len(fields))
    loaded = [not field.generated and (properties.flag("KeepIdentity") or not field.identity) for field in fields]
    if not any(place.column is not None and loaded[place.column] for place in layout.fields):
        raise SsisError("No field of the file goes to a column that can be loaded.", FAILED)
    path = context.connection(properties.text("SourceConnection")).path()
    file = DataFile(path, _UTF_16 if layout.wide else _code_page(properties), layout)
    rows = range(max(properties.integer("FirstRow"), 1), (properties.integer("LastRow") or 2**62) + 1)
    allowed = properties.integer("MaximumErrors")
    for block, problems in file.blocks(link, fields, loaded, rows, context.locale_id):
        for problem in problems:
            allowed -= 1
            if allowed < 0:
                raise SsisError(problem, FAILED)
            context.warning(f"{problem} The row is left out.")
        yield block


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
        return _UTF_16
    return _CODE_PAGES.get(properties.text("CodePage").strip().upper()) or properties.integer("CodePage")
