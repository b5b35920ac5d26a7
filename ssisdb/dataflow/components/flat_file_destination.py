"""Flat File Destination."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import polars as pl

from ssisdb.dataflow.batch import BATCH_BYTES, SHORT_BATCH_ROWS, key
from ssisdb.dataflow.component import Destination
from ssisdb.dataflow.faults import Fault, RowFailure
from ssisdb.dataflow.flatfile.layout import UTF_16, Format, layout_of
from ssisdb.dataflow.flatfile.writer import Unwritable, Writer
from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.columns import nulls
from ssisdb.datatypes.convert import text_of
from ssisdb.datatypes.families import INTEGERS, TEXTS
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError
from ssisdb.spool import size_of

_TEXT = DataType(Kind.WSTR)
# Polars writes these as SSIS does, and faster than it can first make text of them.
_WRITTEN_AS_THEY_ARE = INTEGERS | TEXTS | {Kind.DBDATE}


class FlatFileDestination(Destination):
    _file: BinaryIO | None = None
    _warned = False

    def check(self) -> Iterator[SsisError]:
        manager = self.context.connection(self.connection_reference)
        layout = layout_of(manager.definition, manager.properties)
        for column in self._mapped_columns():
            layout.position(column)
            caster(column.type, _TEXT, self.locale_id)
        yield from manager.check()

    def start(self) -> None:
        manager = self.context.connection(self.connection_reference)
        properties = manager.properties
        self._layout = layout = layout_of(manager.definition, properties)
        self.locale_id = manager.locale_for_run or self.locale_id
        self._writer = self.flow.kept(layout, lambda: Writer(layout))
        self._columns = {layout.position(column): column for column in self._mapped_columns()}
        self._padding = 0 if layout.format is Format.DELIMITED else sum(column.width for column in layout.columns)
        path = manager.path()
        self.flow.claim(path, writing=True)
        try:
            self._file = file = path.open("wb" if self.properties.flag("Overwrite", True) else "a+b")
        except OSError as error:
            raise SsisError(
                f'Cannot open the datafile "{properties.text("ConnectionString")}" ({path}): {error.strerror}.',
                0xC020200E,
            ) from error
        is_new = not file.seekable() or file.tell() == 0
        if is_new and layout.code_page == UTF_16:
            file.write(codecs.BOM_UTF16_LE)
        if not is_new:
            self._end_last_row(file)
        file.write(self._writer.encoded(self.properties.text("Header")))
        if is_new and layout.names_row:
            file.write(self._writer.names_row())

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        # Padding, and long values that many rows share in memory, can make the text far larger than the batch.
        row_bytes = self._padding + size_of(batch) // batch.height + 1
        for part in batch.iter_slices(2 * BATCH_BYTES // row_bytes + 1):
            self._write(part)

    def _write(self, batch: pl.DataFrame) -> None:
        assert self._file is not None
        fields = self._fields(batch)
        try:
            data, exposed = self._writer.rows(fields)
        except Unwritable as error:
            values = fields[error.position]
            fault = Fault(values.is_null(), 0xC02020A1, str(error), self._columns[error.position], values, True)
            raise RowFailure(fault, error.index, self.place(self.rows_written + error.index + 1)) from None
        self._file.write(data)
        self.rows_written += batch.height
        if exposed is not None and not self._warned:
            self._warned = True
            self.warning(
                f'Values of "{self._columns[exposed].name}" hold a delimiter or a line ending, so the file cannot be '
                "read back as it was written. Set a TextQualifier on the connection manager."
            )

    def finish(self) -> None:
        assert self._file is not None
        self._file.close()

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # Only after a failure is the file still open, and that has been reported.
                self._file.close()

    def _mapped_columns(self) -> list[Column]:
        return [column for column in self.input.columns if column.external]

    def _fields(self, batch: pl.DataFrame) -> list[pl.Series]:
        rows = batch.height
        fields = {position: batch[key(column)] for position, column in self._columns.items()}
        groups: dict[object, list[int]] = {}
        for position, column in self._columns.items():
            if column.type.kind not in _WRITTEN_AS_THEY_ARE:
                groups.setdefault(column.type if rows <= SHORT_BATCH_ROWS else position, []).append(position)
        for group in groups.values():
            texts = text_of(pl.concat(fields[at] for at in group), self._columns[group[0]].type, self.locale_id)
            fields.update((position, texts.slice(number * rows, rows)) for number, position in enumerate(group))
        return [fields[at] if at in fields else nulls(_TEXT, rows) for at in range(len(self._layout.columns))]

    def _end_last_row(self, file: BinaryIO) -> None:
        """Keep the first new row from running on from a last line that has no ending."""
        delimiter = self._layout.row_delimiter
        if delimiter.endswith(("\r", "\n")):
            file.seek(max(0, file.tell() - 4))
            tail = file.read()
            endings = (self._writer.encoded("\r"), self._writer.encoded("\n"))
            if not tail.endswith(endings) and tail not in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
                file.write(self._writer.encoded(delimiter))
