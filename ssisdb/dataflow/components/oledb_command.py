"""OLE DB Command: runs a statement once for each row, in order."""

import re
from collections.abc import Iterator

import polars as pl

from ssisdb.connections.link import Argument, Field, Outcomes
from ssisdb.connections.statement import Statement, parse_statement
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.database.arguments import WriteCodes, any_of, converted_for, refused
from ssisdb.dataflow.database.component import DatabaseComponent
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.columns import from_python, nulls, nulls_of
from ssisdb.dtsx.pipeline import Column, Disposition, ExternalColumn, Port
from ssisdb.errors import SsisError

_CODES = WriteCodes(ConversionCodes(-1071607703, -1071607701, -1071607699), integrity=-1071607696, other=-1073704166)
_INPUT, _OUTPUT = 1, 2  # DBParamInfoFlags
_RETURN_MARKER = re.compile(r"\s*exec(ute)?\s*", re.IGNORECASE)

_Marker = tuple[ExternalColumn, Column | None]


class OleDbCommand(DatabaseComponent):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        self._markers(parse_statement(self.text("SqlCommand")))

    def start(self) -> None:
        self._statement = parse_statement(self.text("SqlCommand"))
        self._bound = self._markers(self._statement)
        self._tolerant = self.input.on_error in (Disposition.IGNORE, Disposition.REDIRECT)
        self.connect()

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        arguments, faults = [], []
        for external, column in self._bound:
            values = nulls(external.type, batch.height)
            if column is not None and _flags(external) & _INPUT:
                field = Field(external.name, external.type)
                values, found = converted_for(
                    self.database.link, field, batch[key(column)], column, _CODES, self.locale_id
                )
                faults += found
            arguments.append(Argument(external.type, values, bool(_flags(external) & _OUTPUT)))
        rows = pl.int_range(batch.height, eager=True)
        if (bad := any_of(faults)) is not None:
            rows = (~bad).arg_true() if self._tolerant else rows.head(bad.arg_true()[0])
            arguments = [Argument(one.type, one.values.gather(rows), one.output) for one in arguments]
        with self.database.use(writes=self._statement.may_write) as link:
            outcomes = link.execute_each(self._statement, arguments, len(rows), stop=not self._tolerant)
        if outcomes.errors:
            faults.append(refused({rows[run]: error for run, error in outcomes.errors.items()}, batch.height, _CODES))
        self.send(self.screen(self._with_outputs(batch, rows, outcomes, faults), faults, batch))

    def _with_outputs(
        self, batch: pl.DataFrame, rows: pl.Series, outcomes: Outcomes, faults: list[Fault]
    ) -> pl.DataFrame:
        """An output parameter overwrites its column, in the rows whose command succeeded."""
        if not outcomes.outputs:
            return batch
        places = nulls_of(pl.UInt32, batch.height)
        places = places.scatter(rows.gather(list(outcomes.outputs)), range(len(outcomes.outputs)))
        outputs = [marker for marker in self._bound if _flags(marker[0]) & _OUTPUT]
        for at, (external, column) in enumerate(outputs):
            if column is not None:
                returned = from_python([values[at] for values in outcomes.outputs.values()], external.type).gather(
                    places
                )
                values, found = convert_column(returned, external.type, column, _CODES.conversion, self.locale_id)
                faults += found
                batch = batch.with_columns(values.zip_with(places.is_not_null(), batch[key(column)]).alias(key(column)))
        return batch

    def _markers(self, statement: Statement) -> list[_Marker]:
        """The parameter of each marker, with the input column mapped to it."""
        externals = list(self.input.external_columns)
        if all(re.fullmatch(r"Param_\d+", external.name) for external in externals):
            externals.sort(key=lambda external: int(external.name[len("Param_") :]))
        elif not (statement.markers and _RETURN_MARKER.fullmatch(statement.pieces[0]) and "=" in statement.pieces[1]):
            # The designer lists a procedure's return value even if the SQL has no marker for it.
            externals = [external for external in externals if external.name.upper() != "@RETURN_VALUE"]
        by_name = {external.name.lower(): external for external in externals}
        markers = []
        for number, name in enumerate(statement.argument_names):
            external = by_name.get(name) if name else None
            if external is None and number >= len(externals):
                statement.require_markers(len(externals))
            external = external or externals[number]
            column = next((column for column in self.input.columns if column.external == external), None)
            if column is None and not _flags(external) & _OUTPUT:
                raise SsisError(f"No input column is mapped to the parameter {external.name}.", 0xC020208F)
            markers.append((external, column))
        return markers


def _flags(external: ExternalColumn) -> int:
    return external.properties.integer("DBParamInfoFlags", _INPUT)
