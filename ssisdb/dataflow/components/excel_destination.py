"""Excel Destination. The workbook changes once, after the last row, so a failed flow leaves it as it was."""

from collections.abc import Iterator

import polars as pl

from ssisdb.connections import excel_sql
from ssisdb.connections.excel import Table, Workbook
from ssisdb.connections.excel_areas import MAX_ROWS
from ssisdb.connections.excel_tables import appending
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Destination
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.faults import Fault
from ssisdb.dataflow.sheet_rows import write_rows
from ssisdb.datatypes.convert import text_of
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError, Unsupported

_CODES = ConversionCodes(invalid=-1071607689, truncated=-1071607688, overflow=-1071607686)
_CELL_TEXT = DataType(Kind.WSTR, 32_767)
_FROM_VARIABLE, _SQL = (1, 4), 2  # AccessMode


class ExcelDestination(Destination):
    waits = False

    def check(self) -> Iterator[SsisError]:
        self._table_name()
        yield from self._workbook().problems(writing=True)

    def start(self) -> None:
        workbook, self._name = self._workbook(), self._table_name()
        for problem in workbook.problems(writing=True):
            raise problem
        self._path = workbook.path
        if not self._path.exists():
            raise SsisError(
                f"{workbook.name} ({self._path}) does not exist. Copy a template there, or run CREATE TABLE on its "
                "connection in an Execute SQL Task.",
                0xC02020E8,
            )
        table = workbook.table(self._name, max_rows=1)
        if not workbook.has_header:  # The columns are F1, F2... however many the sheet has filled so far.
            names = [f"F{number}" for number in range(1, 256)]
            table = Table(names, (), first_column=table.first_column or (table.area.left if table.area else 0))
        where = f"{workbook.name}, {self._name}"
        placed = {
            table.first_column + table.position(column.external.name, where): column
            for column in self.input.columns
            if column.external
        }
        self._columns = dict(sorted(placed.items()))
        self._batches: list[pl.DataFrame] = []

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        values = {}
        faults: list[Fault] = []
        for position, column in self._columns.items():
            values[str(position)], found = self._converted(batch[key(column)], column)
            faults += found
        rows = self.screen(pl.DataFrame(values, height=batch.height), faults, batch)
        self._batches.append(rows)
        self.rows_written += rows.height
        if self.rows_written > MAX_ROWS:
            raise SsisError(f"A sheet holds {MAX_ROWS:,} rows, and the flow has more.")

    def finish(self) -> None:
        if self.rows_written:
            types = {position: _cell_type(column) for position, column in self._columns.items()}
            with appending(self._path, self._name, self.rows_written) as (book, sheet, last):
                write_rows(book, sheet, last, self._batches, types)

    def _converted(self, values: pl.Series, column: Column) -> tuple[pl.Series, list[Fault]]:
        source, target = column.type, _cell_type(column)
        if target is _CELL_TEXT:
            values, source = text_of(values, source, self.locale_id), DataType(Kind.WSTR)
        return convert_column(values, source, column, _CODES, self.locale_id, target=target)

    def _workbook(self) -> Workbook:
        return Workbook(self.context.connection(self.connection_reference), self.context.paths)

    def _table_name(self) -> str:
        mode = self.properties.integer("AccessMode")
        if mode in _FROM_VARIABLE:
            return str(self.variable("OpenRowsetVariable").get())
        if mode != _SQL:
            return self.properties.text("OpenRowset")
        if table := excel_sql.whole_table(self.properties.text("SqlCommand")):
            return table
        raise Unsupported("An Excel Destination whose query is not SELECT * FROM a table")


def _cell_type(column: Column) -> DataType:
    """A column of the sheet is text or it is not; if not, a value that is not text keeps all its digits."""
    assert column.external is not None
    if column.external.type.kind in TEXTS:
        return _CELL_TEXT
    return column.external.type if column.type.kind in TEXTS else column.type
