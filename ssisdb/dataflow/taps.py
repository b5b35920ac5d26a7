"""Data taps: copies of the rows on a path, as comma-separated UTF-8 text."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.datatypes.convert import text_of
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError
from ssisdb.runtime.events import DataTap


class Tap:
    """Lives as long as its task, so that the runs of a loop share one file and one limit."""

    def __init__(self, definition: DataTap, columns: Sequence[Column]) -> None:
        self._file = Path(definition.file)
        self._rows_left = definition.max_rows if definition.max_rows >= 0 else None
        self._columns = columns
        self._begun = False

    def begin(self) -> None:
        if not self._begun:
            header = io.StringIO()
            csv.writer(header).writerow(column.name for column in self._columns)
            self._write("w", header.getvalue())
            self._begun = True

    def copy(self, batch: pl.DataFrame) -> None:
        if self._rows_left is not None:
            batch = batch.head(self._rows_left)
            self._rows_left -= batch.height
        if batch.height and self._columns:
            texts = pl.DataFrame({key(column): text_of(batch[key(column)], column.type) for column in self._columns})
            self._write("a", texts.write_csv(include_header=False, line_terminator="\r\n"))

    def _write(self, mode: str, text: str) -> None:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open(mode, encoding="utf-8", newline="") as file:
                file.write(text)
        except OSError as error:
            raise SsisError(f"The data tap cannot write {self._file}: {error.strerror}.") from error
