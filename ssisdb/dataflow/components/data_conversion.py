"""Data Conversion: adds converted copies of columns."""

from collections.abc import Iterator

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import referenced
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.casts import caster
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError, Unsupported

_CODES = ConversionCodes(invalid=-1071607681, truncated=-1071607680, overflow=-1071607678)


class DataConversion(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        for column in self.output.columns:
            source = self._source(column)
            try:
                caster(source.type, column.type, self.locale_id, column.properties.flag("FastParse"))
            except Unsupported as error:
                yield error
            except SsisError as error:
                yield SsisError(f'The column "{source.name}": {error}', error.code)

    def start(self) -> None:
        self._copies = [(column, self._source(column)) for column in self.output.columns]

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        copies: list[pl.Series] = []
        faults: list[Fault] = []
        for column, source in self._copies:
            fast_parse = column.properties.flag("FastParse")
            values, unfit = convert_column(
                batch[key(source)], source.type, column, _CODES, self.locale_id, fast_parse=fast_parse
            )
            copies.append(values.alias(key(column)))
            faults += unfit
        self.send(self.screen(batch.hstack(copies), faults, batch))

    def _source(self, column: Column) -> Column:
        return referenced(column, "SourceInputColumnLineageID", self.input.columns)
