"""Export Column: writes a BLOB of each row to the file that the row names."""

import codecs
from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.families import BLOBS, STRINGS
from ssisdb.datatypes.problems import ConversionError
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Disposition, Port
from ssisdb.errors import SettingNeeded, SsisError

CANNOT_WRITE = 0xC02090A0


class ExportColumn(Component):
    waits = True
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        if not self._exports():
            yield SsisError("No column is chosen to export.")
        for path, data in self._exports():
            if path.type.kind not in STRINGS or data.type.kind not in BLOBS:
                yield SsisError(f'"{path.name}" must be a string, and "{data.name}" a DT_TEXT, DT_NTEXT or DT_IMAGE.')
            if path.properties.flag("AllowAppend") and path.properties.flag("ForceTruncate"):
                yield SsisError(f'The column "{path.name}" cannot have both AllowAppend and ForceTruncate.')

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        exports, faults = self._exports(), []
        for index in range(batch.height):
            self.flow.cancellation.check()
            for path, data in exports:
                reason = self._write(path, batch[key(path)][index], data, batch[key(data)][index])
                if reason is not None:
                    faults.append((index, path, reason))
                    if path.on_error is not Disposition.IGNORE:
                        break
            if faults and faults[-1][1].on_error not in (Disposition.IGNORE, Disposition.REDIRECT):
                break  # The component is about to fail, so no more files are touched.
        self.send(self.screen(batch, [_fault(batch, path, faults) for path, _ in exports] if faults else []))

    def _exports(self) -> list[tuple[Column, Column]]:
        # Packages name the input column itself; the documentation has its lineage id.
        by_id = {c.lineage_id: c for c in self.input.columns} | {c.id: c for c in self.input.columns}
        pairs = ((column, by_id.get(column.properties.integer("FileDataColumnID"))) for column in self.input.columns)
        return [(path, data) for path, data in pairs if data is not None]

    def _write(self, path: Column, name: str | None, data: Column, value: str | bytes | None) -> str | None:
        """Write one file, or return why not. A NULL has no file."""
        if value is None:
            return None
        mode = "ab" if path.properties.flag("AllowAppend") else "wb" if path.properties.flag("ForceTruncate") else "xb"
        try:
            content = caster(data.type, DataType(Kind.IMAGE))(value)
            with self.context.paths.local(name or "").open(mode) as file:
                if data.type.kind is Kind.NTEXT and path.properties.flag("WriteBOM") and not file.tell():
                    file.write(codecs.BOM_UTF16_LE)
                file.write(content)
        except SettingNeeded:
            raise
        except FileExistsError:
            return "the file exists, and neither AllowAppend nor ForceTruncate is set."
        except OSError as error:
            return f"the file cannot be written: {error.strerror}."
        except ConversionError:
            return f"the text has characters that code page {data.type.code_page} lacks."
        except SsisError as error:
            return str(error)
        return None


def _fault(batch: pl.DataFrame, path: Column, found: list[tuple[int, Column, str]]) -> Fault:
    reasons = {index: reason for index, column, reason in found if column is path}
    mask = pl.Series([index in reasons for index in range(batch.height)])
    return Fault(mask, CANNOT_WRITE, reasons.__getitem__, path, batch[key(path)])
