"""Raw File Source."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.raw_file import RawReader
from ssisdb.datatypes.names import describe
from ssisdb.errors import SsisError

_FROM_VARIABLE = 1  # AccessMode


def raw_file_path(component: Component) -> Path:
    if component.properties.integer("AccessMode") == _FROM_VARIABLE:
        return component.context.paths.local(str(component.variable("FileNameVariable").get()))
    return component.context.paths.local(component.properties.text("FileName"))


def check_raw_file(component: Component) -> Iterator[SsisError]:
    if component.properties.integer("AccessMode") == _FROM_VARIABLE:
        component.variable("FileNameVariable")  # Its value may be set only later.
    elif component.properties.text("FileName"):
        raw_file_path(component)
    else:
        yield SsisError("No file is named.", 0xC0202070)


class RawFileSource(Component):
    _file: BinaryIO | None = None

    def check(self) -> Iterator[SsisError]:
        return check_raw_file(self)

    def start(self) -> None:
        path = raw_file_path(self)
        self.flow.claim(path, writing=False)
        self._file = path.open("rb")
        self._reader = RawReader(self._file, str(path))
        saved = {name: (position, type) for position, (name, type) in enumerate(self._reader.schema)}
        self._positions = {}
        for column in self.output.columns:
            name = column.external.name if column.external else column.name
            if name not in saved:
                raise SsisError(f'The raw file {path} has no column "{name}"; it has {", ".join(saved)}.', 0xC0202071)
            self._positions[key(column)], type = saved[name]
            if describe(type) != describe(column.type):
                raise SsisError(
                    f'In the raw file {path}, "{name}" is {describe(type)}, not {describe(column.type)}.', 0xC0202071
                )

    def read(self) -> None:
        for batch in self._reader:
            self.send(pl.DataFrame({name: batch.to_series(at) for name, at in self._positions.items()} or batch))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
