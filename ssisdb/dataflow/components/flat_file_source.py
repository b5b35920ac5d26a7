"""Flat File Source."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import cache
from typing import BinaryIO

import polars as pl

from ssisdb.dataflow.batch import SHORT_BATCH_ROWS, key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.conversion import ConversionCodes, convert_alike, decode_column
from ssisdb.dataflow.faults import Fault
from ssisdb.dataflow.flatfile.layout import layout_of
from ssisdb.dataflow.flatfile.reader import Reader, splitter_for
from ssisdb.dataflow.flatfile.rows import Rows
from ssisdb.dataflow.prefetch import prefetched
from ssisdb.datatypes.columns import only_where, repeated
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.families import NUMBERS, TEMPORALS, TEXTS
from ssisdb.datatypes.locales import locale_of
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError, Unsupported

_CODES = ConversionCodes(invalid=-1071607676, truncated=-1071607675, overflow=-1071607673)
_TEXT = DataType(Kind.WSTR)
_DAY_ZERO, _FIRST_DATETIME = datetime(1899, 12, 30).isoformat(" "), datetime(1753, 1, 1).isoformat(" ")
# What an empty field gives without RetainNulls; any other type gets 0.
_EMPTY = {
    **dict.fromkeys([Kind.STR, Kind.WSTR, Kind.TEXT, Kind.NTEXT, Kind.BYTES, Kind.IMAGE], ""),
    **dict.fromkeys([Kind.DBTIMESTAMP, Kind.DBTIMESTAMP2, Kind.DBTIMESTAMPOFFSET, Kind.FILETIME], _FIRST_DATETIME),
    **dict.fromkeys([Kind.DBTIME, Kind.DBTIME2], "00:00:00"),
    Kind.DBDATE: _FIRST_DATETIME[:10],
    Kind.DATE: _DAY_ZERO,
    Kind.GUID: "{00000000-0000-0000-0000-000000000000}",
}


class FlatFileSource(Component):
    _file: BinaryIO | None = None

    def check(self) -> Iterator[SsisError]:
        manager = self.context.connection(self.connection_reference)
        layout = layout_of(manager.definition, manager.properties)
        for column in self._field_columns():
            layout.position(column)
            if column.type.kind in NUMBERS | TEMPORALS | {Kind.BOOL} and not column.properties.flag("FastParse"):
                locale_of(self.locale_id)
            if column.properties.flag("UseBinaryFormat"):
                yield Unsupported("UseBinaryFormat", f'UseBinaryFormat, on "{column.name}", is not supported.')
        yield from manager.check()

    def start(self) -> None:
        manager = self.context.connection(self.connection_reference)
        properties = manager.properties
        self._layout = layout_of(manager.definition, properties)
        self.locale_id = manager.locale_for_run or self.locale_id
        self._saved_path = properties.text("ConnectionString")
        self._retain_nulls = self.properties.flag("RetainNulls")
        self._bound = [(column, self._layout.position(column)) for column in self._field_columns()]
        self._alike: dict[tuple[DataType, bool], list[tuple[Column, int]]] = {}
        for column, position in self._bound:
            self._alike.setdefault((column.type, column.properties.flag("FastParse")), []).append((column, position))
        path = manager.path()
        self.flow.claim(path, writing=False)
        try:
            self._file = path.open("rb")
        except OSError as error:
            raise SsisError(
                f'Cannot open the datafile "{self._saved_path}" ({path}): {error.strerror}.', 0xC020200E
            ) from error

    def read(self) -> None:
        assert self._file is not None
        self.information(f'The processing of file "{self._saved_path}" has started.', 0x402090DC)
        splitter = self.flow.kept(self._layout, lambda: splitter_for(self._layout))
        blocks = self._blocks(Reader(self._file, self._layout, splitter, self.warning))
        # A file of one block, and the end that follows it, need no thread.
        with closing(prefetched(blocks, self.flow.cancellation, inline=2)) as fetched:
            for batch in map(self._converted, fetched):
                self.send(batch)
        total = self.flow.rows_before + self._layout.names_row
        self.information(
            f'The total number of data rows processed for file "{self._saved_path}" is {total}.', 0x402090DE
        )
        self.information(f'The processing of file "{self._saved_path}" has ended.', 0x402090DD)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def place(self, row: int) -> str:
        return f"{self._saved_path}, data row {row}"

    def _blocks(self, reader: Reader) -> Iterator[Rows]:
        try:
            yield from reader
        except SsisError as error:
            raise SsisError(f"{self._saved_path}: {error}", 0xC0202092) from error

    def _field_columns(self) -> list[Column]:
        file_column = self.properties.text("FileNameColumnName")
        return [column for column in self.output.columns if not file_column or column.name != file_column]

    def _converted(self, rows: Rows) -> pl.DataFrame:
        faults: list[Fault] = []
        if rows.counts is not None and self._bound:
            unsplit = rows.counts == 0
            faults.append(Fault(unsplit, _CODES.invalid, lambda at: _misquoted(rows, at), self._bound[0][0]))
        converted = {}
        for group in self._alike.values() if rows.height <= SHORT_BATCH_ROWS else ([bound] for bound in self._bound):
            converted.update(self._columns(rows, group))
        values = {name: column for name, (column, _) in converted.items()}
        faults += [fault for column, _ in self._bound for fault in converted[key(column)][1]]
        for column in self.output.columns:
            if key(column) not in values:
                values[key(column)] = repeated(self._saved_path, rows.height)
        batch = pl.DataFrame(values or {"": rows.fields[0]})
        return self.screen(batch, faults, lambda mask: self._error_rows(rows, mask))

    def _columns(self, rows: Rows, group: Sequence[tuple[Column, int]]) -> dict[str, tuple[pl.Series, list[Fault]]]:
        """Convert columns of one type."""
        columns, texts = [column for column, _ in group], [rows.fields[position] for _, position in group]
        type = columns[0].type
        if self._retain_nulls or type.kind not in TEXTS:
            texts = [_empty_as_null(text) for text in texts]
        results: Iterable[tuple[pl.Series, list[Fault]]]
        if type.kind is Kind.BYTES:
            results = (decode_column(text, "hex", column, _CODES) for text, column in zip(texts, columns, strict=True))
        else:
            source = DataType(Kind.TEXT, code_page=self._layout.code_page) if type.kind is Kind.IMAGE else _TEXT
            results = convert_alike(texts, source, columns, _CODES, self.locale_id)
        converted = {}
        for (column, position), text, (values, faults) in zip(group, texts, results, strict=True):
            if not self._retain_nulls and text.has_nulls():
                values = _empty_value(type).zip_with(text.is_null(), values)
            if rows.counts is not None:
                values = only_where(rows.counts > position, values)
            converted[key(column)] = values, faults
        return converted

    def _error_rows(self, rows: Rows, mask: pl.Series) -> pl.DataFrame:
        assert self.error_output is not None
        raw = rows.raw(mask.arg_true())
        texts = [column for column in self.error_output.columns if not column.special_flags]
        file_column = self.properties.text("FileNameColumnName")
        path = repeated(self._saved_path, raw.len())
        return pl.DataFrame({key(column): path if column.name == file_column else raw for column in texts} or {"": raw})


def _empty_as_null(text: pl.Series) -> pl.Series:
    empty = text == ""
    return only_where(~empty, text) if empty.any() else text


def _misquoted(rows: Rows, index: int) -> str:
    row = rows.raw(pl.Series([index]))[0][:200]
    return f"a text qualifier is not closed, or is followed by something other than a delimiter, in {row!r}."


@cache
def _empty_value(type: DataType) -> pl.Series:
    return convert(pl.Series([_EMPTY.get(type.kind, "0")]), _TEXT, type).values
