"""Import Column: adds the content of the file that each row names."""

import codecs
from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import BATCH_BYTES, key
from ssisdb.dataflow.carried import referenced
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.columns import from_python
from ssisdb.datatypes.families import BLOBS, STRINGS
from ssisdb.datatypes.problems import ConversionError
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SettingNeeded, SsisError

CANNOT_READ = 0xC02090BB
MAX_FILE_BYTES = 2**31 - 1  # the most that a BLOB holds

_Read = tuple[str | bytes | None, str | None]  # the content, or why there is none


class ImportColumn(Component):
    waits = True
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        for path, data in self._imports():
            if path.type.kind not in STRINGS or data.type.kind not in BLOBS:
                yield SsisError(f'"{path.name}" must be a string, and "{data.name}" a DT_TEXT, DT_NTEXT or DT_IMAGE.')

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        imports = self._imports()
        rows: list[list[_Read]] = []
        size = 0
        for index in range(batch.height):
            self.flow.cancellation.check()
            rows.append([self._read(path, batch[key(path)][index], data) for path, data in imports])
            size += sum(len(content or "") for content, _ in rows[-1])
            if size > BATCH_BYTES or index + 1 == batch.height:
                self._send_rows(batch, index + 1 - len(rows), rows)
                rows, size = [], 0

    def _send_rows(self, batch: pl.DataFrame, first: int, rows: list[list[_Read]]) -> None:
        piece = batch.slice(first, len(rows))
        columns, faults = [], []
        for number, (path, data) in enumerate(self._imports()):
            contents, reasons = zip(*(row[number] for row in rows), strict=True)
            columns.append(from_python(contents, data.type).alias(key(data)))
            failed = pl.Series([reason is not None for reason in reasons])
            faults.append(Fault(failed, CANNOT_READ, reasons.__getitem__, path, piece[key(path)]))
        self.send(self.screen(piece.hstack(columns), faults, piece, self.flow.rows_before + first + 1))

    def _imports(self) -> list[tuple[Column, Column]]:
        outputs = self.output.columns
        return [(column, referenced(column, "FileDataColumnID", outputs, by_id=True)) for column in self.input.columns]

    def _read(self, path: Column, name: str | None, data: Column) -> _Read:
        if name is None:
            return None, None
        try:
            file = self.context.paths.local(name)
            if file.stat().st_size > MAX_FILE_BYTES or not file.is_file():
                return None, "it is not a file of at most 2 GB."
            content = file.read_bytes()
            if data.type.kind is Kind.NTEXT:
                if path.properties.flag("ExpectBOM") and not content.startswith(codecs.BOM_UTF16_LE):
                    return None, "ExpectBOM is set, but the file has no UTF-16 byte order mark."
                content = content.removeprefix(codecs.BOM_UTF16_LE)
            return caster(DataType(Kind.IMAGE), data.type)(content), None
        except SettingNeeded:
            raise
        except OSError as error:
            return None, f"the file cannot be read: {error.strerror}."
        except ConversionError:
            encoding = "UTF-16" if data.type.kind is Kind.NTEXT else f"code page {data.type.code_page}"
            return None, f"the file is not text in {encoding}."
        except SsisError as error:
            return None, str(error)
