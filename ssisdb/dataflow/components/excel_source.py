"""Excel Source. A cell that does not fit its column is a row error, where Jet would give NULL."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

import polars as pl
from python_calamine import CellError

from ssisdb.connections import excel_sql
from ssisdb.connections.excel import Table, Workbook
from ssisdb.connections.excel_cells import MOMENTS, as_datetime, cell_text
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.casts import can_cast
from ssisdb.datatypes.columns import nulls
from ssisdb.datatypes.families import DECIMALS, TEMPORALS, TEXTS
from ssisdb.datatypes.names import describe
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError

_CODES = ConversionCodes(invalid=-1071607694, truncated=-1071607693, overflow=-1071607691)
_TEXT, _NUMBER, _MOMENT = DataType(Kind.WSTR), DataType(Kind.R8), DataType(Kind.DBTIMESTAMP)
_BATCH_ROWS = 20_000
_PARAMETER = re.compile(r'"[^"]*",\s*(\{[^}]*\}|[^;]+)')
_INVARIANT = 1033


class AccessMode(IntEnum):
    TABLE = 0
    TABLE_FROM_VARIABLE = 1
    SQL = 2
    SQL_FROM_VARIABLE = 3


class ExcelSource(Component):
    def check(self) -> Iterator[SsisError]:
        mode = self.properties.choice("AccessMode", AccessMode.TABLE)
        if mode is AccessMode.SQL:
            excel_sql.check_query(self.properties.text("SqlCommand"))
        elif mode is not AccessMode.TABLE:
            self.variable("SqlCommandVariable" if mode is AccessMode.SQL_FROM_VARIABLE else "OpenRowsetVariable")
        yield from self._workbook().problems()

    def start(self) -> None:
        # Read now: a bad workbook then fails the flow before any destination is touched.
        workbook = self._workbook()
        self._table, name = self._fetch(workbook)
        self._where = f"{workbook.name}, {name}"
        self._positions = [
            self._table.position((column.external or column).name, self._where) for column in self.output.columns
        ]

    def read(self) -> None:
        rows, size = self._table.rows, min(self.flow.batch_rows, _BATCH_ROWS)
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            cells = list(zip(*part, strict=True))
            values = {}
            faults: list[Fault] = []
            for column, position in zip(self.output.columns, self._positions, strict=True):
                values[key(column)], found = self._column(cells[position], column)
                faults += found
            self.send(self.screen(pl.DataFrame(values, height=len(part)), faults))

    def place(self, row: int) -> str:
        return f"{self._where}, row {self._table.numbers[row - 1] if self._table.numbers else row}"

    def _workbook(self) -> Workbook:
        return Workbook(self.context.connection(self.connection_reference), self.context.paths)

    def _fetch(self, workbook: Workbook) -> tuple[Table, str]:
        mode = self.properties.choice("AccessMode", AccessMode.TABLE)
        property = "OpenRowset" if mode < AccessMode.SQL else "SqlCommand"
        saved = mode in (AccessMode.TABLE, AccessMode.SQL)
        text = self.properties.text(property) if saved else str(self.variable(f"{property}Variable").get())
        if mode < AccessMode.SQL:
            return workbook.table(text), text
        names = _PARAMETER.findall(self.properties.text("ParameterMapping"))
        return excel_sql.query(workbook, text, [self.context.variables.find(name).get() for name in names]), "the query"

    def _column(self, cells: Sequence[Any], column: Column) -> tuple[pl.Series, list[Fault]]:
        """Convert the cells of each kind together; a column that holds one kind needs one pass."""
        kinds = set(map(type, cells)) - {type(None)}
        groups = [kinds & group for group in ({str}, {float, int}, {bool}, set(MOMENTS), {CellError})]
        values = nulls(column.type, len(cells))
        faults: list[Fault] = []
        for group in filter(None, groups):
            own = cells if group == kinds else [cell if type(cell) in group else None for cell in cells]
            converted, found = self._convert(own, next(iter(group)), column)
            values = converted if group == kinds else converted.zip_with(converted.is_not_null(), values)
            faults += found
        return values, faults

    def _convert(self, cells: Sequence[Any], kind: type, column: Column) -> tuple[pl.Series, list[Fault]]:
        target = column.type
        if kind is str:
            text = pl.Series(cells, dtype=pl.String)
            empty = (text if target.kind in TEXTS else text.str.strip_chars()) == ""
            return convert_column(text.set(empty.fill_null(False), None), _TEXT, column, _CODES, self.locale_id)
        # A decimal comes from the digits that Excel shows: 0.29 as a double would be cut to 0.28.
        if kind is not CellError and (target.kind in TEXTS or (kind in (int, float) and target.kind in DECIMALS)):
            return convert_column(_texts(cells), _TEXT, column, _CODES, _INVARIANT)
        if kind in MOMENTS and target.kind in TEMPORALS:
            moments = pl.Series(
                [None if cell is None else as_datetime(cell) for cell in cells], dtype=pl.Datetime("us")
            )
            values, faults = convert_column(moments.dt.round("1ms"), _MOMENT, column, _CODES, _INVARIANT)
            return values, [fault for fault in faults if not fault.truncation]
        if kind in (int, float) and can_cast(_NUMBER, target):
            return convert_column(pl.Series(cells, dtype=pl.Float64), _NUMBER, column, _CODES, _INVARIANT)
        if kind is bool and target.kind is Kind.BOOL:
            return pl.Series(cells, dtype=pl.Boolean), []
        shown = _texts(cells)
        reason = "the cell holds an error." if kind is CellError else f"the cell does not fit {describe(target)}."
        return nulls(target, len(cells)), [Fault(shown.is_not_null(), _CODES.invalid, reason, column, shown)]


def _texts(cells: Sequence[Any]) -> pl.Series:
    return pl.Series([None if cell is None else cell_text(cell) for cell in cells], dtype=pl.String)
