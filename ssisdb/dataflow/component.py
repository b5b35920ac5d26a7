"""What a data flow component implements, and what the engine gives it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

import polars as pl

from ssisdb.cancellation import Cancellation
from ssisdb.dataflow.batch import key
from ssisdb.dataflow.faults import Fault, judge
from ssisdb.datatypes.columns import polars_type
from ssisdb.dtsx import pipeline
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError
from ssisdb.runtime.task import TaskContext
from ssisdb.runtime.variables import Slot

_Kept = TypeVar("_Kept")
ERROR_CODE, ERROR_COLUMN = 1, 2  # special flags


class Flow(Protocol):
    """One component's view of one run of its data flow."""

    cancellation: Cancellation  # also requested when another component fails
    pipeline: pipeline.Pipeline
    batch_rows: int  # how many rows a batch should have
    rows_before: int  # on this input before the current batch; for a source, the rows it has sent

    def send(self, output: Port, batch: pl.DataFrame) -> None: ...

    def settle(self) -> None:
        """Wait until every component downstream has processed all that this one has sent."""

    def claim(self, file: Path, *, writing: bool) -> None:
        """Refuse, as Windows would, to write a file that another component of the run reads or writes."""

    def connected(self, port: Port) -> bool: ...

    def wanted(self, output: Port) -> frozenset[str]:
        """The keys that anything after this output reads. The engine drops the other columns, so they may be absent."""

    def upstream(self, input: Port) -> Port:
        """The output that feeds an input."""

    def available(self, input: Port) -> Sequence[Column]:
        """Every output column that reaches an input. Only those among `input.columns` are sure to be in its batches."""

    def kept(self, name: Hashable, make: Callable[[], _Kept]) -> _Kept:
        """Return what `make` gave for this component and name in any run of the task, such as a compiled expression."""


class Component:
    """One instance serves one run, or one check or validation, so the constructor should do little.

    The order is `start`; then `read` for a source, or else `process` and `end` for each input; `finish`;
    `complete`; and `close`. These never overlap, but may come from different threads. Fail by raising SsisError: the
    engine adds the component's name. `definition` has the task's property expressions applied.
    """

    waits: ClassVar[bool] = False  # it waits for a server, a disk or a process, so it gets a thread of its own
    keeps_rows: ClassVar[bool] = False  # each row leaves by exactly one output; the engine checks the totals

    def __init__(self, definition: pipeline.Component, context: TaskContext, flow: Flow) -> None:
        self.definition = definition
        self.name = definition.name
        self.properties = definition.properties
        self.context = context
        self.flow = flow
        self.locale_id = definition.locale_id or context.locale_id
        self.outputs = tuple(port for port in definition.outputs if not port.is_error_output)
        self.error_output = next((port for port in definition.outputs if port.is_error_output), None)

    @property
    def input(self) -> Port:
        return self.definition.inputs[0]

    @property
    def output(self) -> Port:
        return self.outputs[0]

    @property
    def connection_reference(self) -> str:
        """What `context.connection` and `context.database` take, for a component with one connection."""
        for reference in self.definition.connections.values():
            if reference:
                return reference
        raise SsisError("No connection manager is chosen.", 0xC020800B)

    def variable(self, property: str) -> Slot:
        """Find the variable that one of the component's properties names."""
        name = self.properties.text(property).strip()
        if not name:
            raise SsisError(f"The property {property} names no variable.", 0xC02020EE)
        return self.context.variables.find(name)

    def check(self) -> Iterable[SsisError]:
        """Yield or raise every problem that shows without touching a server or a file."""
        return ()

    def validate(self) -> None:
        """Check what needs a server or a file. Nothing else is called on this instance."""

    def start(self) -> None:
        """PreExecute. Every component starts before any row moves."""

    def read(self) -> None:
        """Send all the rows of a component without inputs."""
        raise NotImplementedError

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        """Take a batch, which is never empty."""
        raise NotImplementedError

    def end(self, input: Port) -> None:
        """One input has no more rows."""

    def finish(self) -> None:
        """All inputs have ended. Send what is left, or commit."""

    def complete(self) -> None:
        """PostExecute, once the whole flow has succeeded. This is when variables are written."""

    def close(self) -> None:
        """Release what `start` took. Called whenever `start` was, even if that or the flow failed."""

    def send(self, batch: pl.DataFrame, output: Port | None = None) -> None:
        """Pass rows on; by default to the first output. Waits while the next component is busy.

        A synchronous output takes the input's columns plus its own. Empty batches and unconnected outputs are fine.
        """
        self.flow.send(output or self.outputs[0], batch)

    def screen(
        self,
        batch: pl.DataFrame,
        faults: Sequence[Fault],
        original: pl.DataFrame | Callable[[pl.Series], pl.DataFrame] | None = None,
        first_row: int | None = None,
    ) -> pl.DataFrame:
        """Apply the dispositions, and return the rows that go on.

        List `faults` in column order. For IgnoreFailure, `batch` must already hold NULL for an error and the cut
        value for a truncation. Error rows are taken from `original`, by default `batch`; a function is given the
        mask and returns just those rows. `first_row` numbers the batch in messages, if it is not the current one.
        """
        redirected = self.redirect(batch if original is None else original, faults, first_row)
        return batch if redirected is None else batch.filter(~redirected)

    def redirect(
        self,
        original: pl.DataFrame | Callable[[pl.Series], pl.DataFrame],
        faults: Sequence[Fault],
        first_row: int | None = None,
    ) -> pl.Series | None:
        """Do the work of `screen`, and return the mask of the redirected rows if there are any."""
        if not faults:
            return None
        first = self.flow.rows_before + 1 if first_row is None else first_row
        found = judge(faults, (*self.definition.inputs[:1], *self.outputs[:1]), lambda at: self.place(first + at))
        if found is None:
            return None
        if self.error_output is None:
            raise SsisError("Rows are to be redirected, but the component has no error output.")
        rows = original.filter(found.mask) if isinstance(original, pl.DataFrame) else original(found.mask)
        added: list[pl.Series | pl.Expr] = []
        for column in self.error_output.columns:
            if column.special_flags in (ERROR_CODE, ERROR_COLUMN):
                added.append((found.codes if column.special_flags == ERROR_CODE else found.columns).alias(key(column)))
            elif key(column) not in rows.columns:
                added.append(self._error_value(column, rows).alias(key(column)))
        self.flow.send(self.error_output, rows.with_columns(added))
        return found.mask

    def place(self, row: int) -> str:
        """Name a row in a message."""
        return f"Row {row}"

    def _error_value(self, column: Column, rows: pl.DataFrame) -> pl.Expr:
        # A source's error output repeats the columns of its output under other lineage ids.
        for twin in self.outputs[0].columns if self.outputs else ():
            if twin.name == column.name and key(twin) in rows.columns:
                return pl.col(key(twin)).cast(polars_type(column.type), strict=False)
        return pl.lit(None, polars_type(column.type))

    def warning(self, text: str, code: int = 0) -> None:
        self.context.warning(text, code, self.name)

    def information(self, text: str, code: int = 0) -> None:
        self.context.information(text, code, self.name)


class Destination(Component):
    """By the end of `finish`, each row must be counted as written or as ignored, or have been redirected."""

    waits = True
    rows_written = 0
    rows_ignored = 0  # left out under IgnoreFailure
