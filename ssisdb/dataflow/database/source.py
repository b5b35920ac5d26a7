"""What the OLE DB, ADO NET and ODBC Sources share: a query's rows, matched by name and converted."""

from collections.abc import Sequence
from contextlib import closing

import polars as pl

from ssisdb.connections.link import Block, Field, Parameter
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.database.component import DatabaseComponent, external_name, position_of
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.types import Kind
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError

_CODES = ConversionCodes(invalid=-1071607694, truncated=-1071607693, overflow=-1071607691)


class DatabaseSource(DatabaseComponent):
    def table(self) -> str | None:
        """The table to read, unless there is a query."""
        raise NotImplementedError

    def query(self) -> tuple[str, Sequence[Parameter]]:
        return self.text("SqlCommand"), ()

    def validate(self) -> None:
        # A query is not described, because the only sure way is to run it.
        if self.definition.validate_external_metadata and (table := self.table()):
            with closing(self), self.connect().use(writes=False) as link:
                self._positions(link.describe(link.name(table)), table)

    def start(self) -> None:
        table = self.table()
        link = self.connect().link
        self._sql, self._parameters = (f"SELECT * FROM {link.name(table)}", ()) if table else self.query()

    def read(self) -> None:
        positions = None
        # A query that waits for its rows to be taken holds locks, on which a writer downstream would wait for ever.
        with closing(self.database.read(self._sql, self._parameters, spool=self.written_in_flow())) as blocks:
            for block in blocks:
                if positions is None:
                    positions = self._positions(block.fields, "The result")
                elif block.height:
                    self.send(self._batch(block, positions))
        if positions is None:
            raise SsisError("The SQL returned no result set.", 0xC02092B4)

    def _positions(self, fields: Sequence[Field], where: str) -> list[int]:
        positions = []
        for number, column in enumerate(self.output.columns):
            name = external_name(column)
            # The designer makes up a name for a column that has none.
            unnamed = number < len(fields) and not fields[number].name and all(field.name != name for field in fields)
            positions.append(number if unnamed else position_of(name, fields, where))
        return positions

    def _batch(self, block: Block, positions: Sequence[int]) -> pl.DataFrame:
        columns, faults = {}, []
        for column, at in zip(self.output.columns, positions, strict=True):
            if at in block.unreadable:
                faults.append(Fault(block.unreadable[at], _CODES.invalid, "its bytes are not valid text.", column))
            columns[key(column)], found = self._converted(block, at, column)
            faults += found
        return self.screen(pl.DataFrame(columns or {"": block.columns[0]}), faults)

    def _converted(self, block: Block, at: int, column: Column) -> tuple[pl.Series, list[Fault]]:
        values, type = block.columns[at], block.fields[at].type
        if type == column.type:
            return values, []
        # An ODBC driver's decimals arrive as text with a point, whatever the package's locale.
        locale_id = 1033 if type.kind is Kind.WSTR and not type.length else self.locale_id
        return convert_column(values, type, column, _CODES, locale_id)
