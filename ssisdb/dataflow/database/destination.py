"""What the OLE DB, ADO NET, ODBC and SQL Server Destinations share."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

import polars as pl

from ssisdb.connections.link import Block, DatabaseError, Field, LoadOptions
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Destination
from ssisdb.dataflow.conversion import ConversionCodes
from ssisdb.dataflow.database.arguments import WriteCodes, any_of, as_sent, converted_for, refused
from ssisdb.dataflow.database.component import COMMAND, DESTINATIONS, DatabaseComponent, external_name, position_of
from ssisdb.dataflow.database.table import Refusals, Table
from ssisdb.dataflow.faults import Fault
from ssisdb.dtsx.pipeline import Column, Disposition, Port
from ssisdb.errors import SsisError
from ssisdb.spool import WaitingSpool

ONE_COMMIT = 2**31 - 1
# SQL Server compresses a load into a columnstore only from this size; a smaller one goes to its slow delta store.
_LOAD_ROWS, _LOAD_BYTES = 102_400, 32 << 20
_CODES = WriteCodes(ConversionCodes(-1071607689, -1071607688, -1071607686), integrity=-1071607683, other=-1071607685)


@dataclass(frozen=True, slots=True)
class BulkLoad:
    options: LoadOptions
    keep_identity: bool = False
    commit_rows: int = ONE_COMMIT


class DatabaseDestination(DatabaseComponent, Destination):
    """With one commit at the end, a flow that fails leaves no rows."""

    _spool: WaitingSpool | None = None
    _began = False

    def table_name(self) -> str:
        raise NotImplementedError

    def bulk_load(self) -> BulkLoad | None:
        """None inserts row by row."""
        raise NotImplementedError

    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        self.bulk_load()
        if not self.input.columns:
            yield SsisError("No input column is mapped.", 0xC0207015)

    def validate(self) -> None:
        if self.definition.validate_external_metadata:
            with closing(self):
                self._open()

    def start(self) -> None:
        self._open()
        self._tolerant = self.input.on_error in (Disposition.IGNORE, Disposition.REDIRECT)
        self._one_commit = self._bulk is not None and not 0 < self._bulk.commit_rows < ONE_COMMIT
        self._first_row = 1
        self._gathered: list[pl.DataFrame] = []
        self._gathered_rows = self._gathered_bytes = 0
        if self._one_commit and (self._tolerant or self.database.shared or self._contended()):
            self._spool = WaitingSpool(self.flow.cancellation)

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        if not self._one_commit:
            self._write(batch)
            return
        self._gathered.append(batch)
        self._gathered_rows += batch.height
        self._gathered_bytes += int(batch.estimated_size())
        if self._gathered_rows >= _LOAD_ROWS or self._gathered_bytes >= _LOAD_BYTES:
            self._pass_gathered()

    def finish(self) -> None:
        if self._gathered:
            self._pass_gathered()
        if self._spool is None:
            self._commit()
        elif self._tolerant:
            self._write_spooled(self._spool)
        else:
            with self.database.use(writes=False):  # Nobody else's work may fall into this transaction.
                try:
                    self._write_spooled(self._spool)
                    self._commit()
                finally:
                    self._rollback()

    def close(self) -> None:
        self._rollback()
        if self._spool is not None:
            self._spool.close()
        super().close()

    def _open(self) -> None:
        self._bulk = self.bulk_load()
        self._table = Table(self.connect(), self.table_name())
        self._mapped: list[tuple[Column, Field]] = []
        for column in self.input.columns:
            field = self._table.fields[position_of(external_name(column), self._table.fields, self._table.name)]
            if field.generated:
                raise SsisError(
                    f'The column "{field.name}" is computed by the server, so it cannot be mapped.', 0xC0202048
                )
            if not (field.identity and self._bulk and not self._bulk.keep_identity):
                self._mapped.append((column, as_sent(field, column)))
        if not self._mapped:
            raise SsisError("Only the identity column is mapped, and its values are not kept.", 0xC0207015)
        self._mapped.sort(key=lambda pair: position_of(pair[1].name, self._table.fields, ""))

    def _contended(self) -> bool:
        """Whether an open transaction could block a component that this one waits for, which no server would detect."""
        return any(
            other.kind in (COMMAND, *DESTINATIONS) or self.touches(other, self.definition)
            for other in self.neighbours()
        )

    def _pass_gathered(self) -> None:
        batch = pl.concat(self._gathered, rechunk=True)
        self._gathered, self._gathered_rows, self._gathered_bytes = [], 0, 0
        if self._spool is None:
            self._write(batch)
        else:
            self._spool.push(batch)

    def _write_spooled(self, spool: WaitingSpool) -> None:
        for batch in spool.drain():
            self._write(batch)

    def _write(self, batch: pl.DataFrame) -> None:
        step = self._bulk.commit_rows if self._bulk and not self._one_commit else batch.height
        for start in range(0, batch.height, step):
            part = batch.slice(start, step)
            faults = self._write_part(part)
            self.redirect(part, faults, self._first_row)
            if self.input.on_error is Disposition.IGNORE and (bad := any_of(faults)) is not None:
                self.rows_ignored += int(bad.sum())
            self._first_row += part.height

    def _write_part(self, batch: pl.DataFrame) -> list[Fault]:
        """Write what can be written, and return what is wrong with the rest."""
        columns, faults = [], []
        for column, field in self._mapped:
            values, found = converted_for(self.database.link, field, batch[key(column)], column, _CODES, self.locale_id)
            columns.append(values)
            faults += found
        rows = None
        if (bad := any_of(faults)) is not None:
            if self._bulk and not self._tolerant:
                return faults
            rows = (~bad).arg_true() if self._tolerant else pl.int_range(bad.arg_true()[0], eager=True)
            columns = [values.gather(rows) for values in columns]
        block = Block([field for _, field in self._mapped], columns)
        if not block.height:
            return faults
        refusals = self._send(block)
        self.rows_written += block.height - len(refusals)
        if refusals:
            by_row = {at if rows is None else rows[at]: error for at, error in refusals.items()}
            faults.append(refused(by_row, batch.height, _CODES))
        return faults

    def _send(self, block: Block) -> Refusals:
        if self._bulk is None:
            return self._table.insert(block, stop=not self._tolerant)
        if self._tolerant:
            return self._table.load_good_rows(block, self._bulk.options)
        if self._one_commit:
            self._begin()
        try:
            self._table.load(block, self._bulk.options)
        except DatabaseError as error:
            if error.of_data and (found := self._find_refused_row(block, self._bulk.options)):
                return found
            raise SsisError(
                f"Rows {self._first_row} to {self._first_row + block.height - 1}: {error}", error.code
            ) from None
        return {}

    def _find_refused_row(self, block: Block, options: LoadOptions) -> Refusals:
        """Try the rows again in a transaction that is rolled back, only to name the one at fault."""
        with suppress(SsisError), self.database.use(writes=True) as link:
            self._began = self._began and link.in_transaction
            if self._began or not link.in_transaction:
                try:
                    self._begin()
                    return self._table.load_good_rows(block, options, stop=True)
                finally:
                    self._rollback()
        return {}

    def _begin(self) -> None:
        with self.database.use(writes=True) as link:
            if not self._began and not link.in_transaction:
                link.begin()
                self._began = True

    def _commit(self) -> None:
        if self._began:
            with self.database.use(writes=True) as link:
                link.commit()
            self._began = False

    def _rollback(self) -> None:
        if self._began:
            self._began = False
            self.database.link.rollback()
