"""Raw File Destination."""

from collections.abc import Iterator
from enum import IntEnum

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Destination
from ssisdb.dataflow.components.raw_file_source import check_raw_file, raw_file_path
from ssisdb.dataflow.raw_file import RawReader, RawWriter, same_columns
from ssisdb.dtsx.pipeline import Port
from ssisdb.errors import SsisError


class WriteOption(IntEnum):
    CREATE_ALWAYS = 0
    CREATE_ONCE = 1
    APPEND = 2
    TRUNCATE_AND_APPEND = 3


class RawFileDestination(Destination):
    _writer: RawWriter | None = None

    def check(self) -> Iterator[SsisError]:
        if not self.input.columns:
            yield SsisError("No input column is chosen.", 0xC0207015)
        yield from check_raw_file(self)

    def start(self) -> None:
        path = raw_file_path(self)
        self.flow.claim(path, writing=True)
        option = self.properties.choice("WriteOption", WriteOption.CREATE_ALWAYS)
        schema = [((column.external or column).name, column.type) for column in self.input.columns]
        exists = path.exists()
        if exists and option is WriteOption.CREATE_ONCE:
            raise SsisError(f"The raw file {path} exists, and the write option is Create Once.", 0xC0202072)
        if exists and option is WriteOption.TRUNCATE_AND_APPEND:
            with path.open("rb") as file:
                same_columns(RawReader(file, str(path)).schema, schema, str(path))
        self._writer = RawWriter(path, schema, append=exists and option is WriteOption.APPEND)

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        assert self._writer is not None
        self._writer.write(batch[[key(column) for column in input.columns]])
        self.rows_written += batch.height

    def finish(self) -> None:
        assert self._writer is not None
        self._writer.commit()

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
