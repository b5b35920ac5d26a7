"""Stands between a call and the client, to collect or reshape its result sets."""

from collections.abc import Iterable, Sequence
from typing import Self

from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.output import Command, ReturnValue, Row, TransactionChange
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import Column


class Relay:
    """Passes everything on, for as long as its `with` block lasts."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.out = context.out

    def __enter__(self) -> Self:
        self._context.out = self
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._context.out = self.out

    def columns(self, columns: Sequence[Column]) -> None:
        self.out.columns(columns)

    def rows(self, rows: Iterable[Row]) -> int:
        return self.out.rows(rows)

    def done(self, command: Command = Command.OTHER, count: int | None = None, *, nested: bool = False) -> None:
        self.out.done(command, count, nested=nested)

    def procedure_done(self, status: int | None, values: Sequence[ReturnValue] = ()) -> None:
        self.out.procedure_done(status, values)

    def message(self, error: SqlError) -> None:
        self.out.message(error)

    def database_changed(self, new: str, old: str) -> None:
        self.out.database_changed(new, old)

    def transaction_changed(self, change: TransactionChange) -> None:
        self.out.transaction_changed(change)

    def flush(self) -> None:
        self.out.flush()


class Collected(Relay):
    """Keeps the result sets from the client."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.results: list[tuple[Sequence[Column], list[Row]]] = []
        self._failed = False

    def __exit__(self, failure: object, *_: object) -> None:
        super().__exit__(failure)
        self._context.open_result = False

    def columns(self, columns: Sequence[Column]) -> None:
        self.results.append((columns, []))

    def rows(self, rows: Iterable[Row]) -> int:
        kept = self.results[-1][1]
        kept[:] = list(rows)
        return len(kept)

    def message(self, error: SqlError) -> None:
        self._failed |= error.severity > 10
        super().message(error)

    def done(self, command: Command = Command.OTHER, count: int | None = None, *, nested: bool = False) -> None:
        if self._failed:
            self._failed = False
            super().done(nested=nested)


class Reshaped(Relay):
    """WITH RESULT SETS."""

    def __init__(self, context: Context, shapes: Sequence[Sequence[Column]]) -> None:
        super().__init__(context)
        self._shapes = shapes
        self._sent = 0
        self._converters: list[Converter | None] = []

    def __exit__(self, failure: object, *_: object) -> None:
        super().__exit__(failure)
        if not failure and self._sent < len(self._shapes):
            raise self._error(11536, f"{len(self._shapes)} result set(s), but the statement only sent {self._sent}")

    def _error(self, number: int, mismatch: str) -> SqlError:
        message = f"EXECUTE statement failed because its WITH RESULT SETS clause specified {mismatch} at run time."
        return SqlError(number, message, ends=Ends.BATCH)

    def columns(self, columns: Sequence[Column]) -> None:
        if self._sent == len(self._shapes):
            raise self._error(11535, f"{self._sent} result set(s), and the statement tried to send more than this")
        shape = self._shapes[self._sent]
        self._sent += 1
        if len(shape) != len(columns):
            specified = f"{len(shape)} column(s) for result set number {self._sent}"
            raise self._error(11537, f"{specified}, but the statement sent {len(columns)} column(s)")
        self._converters = [converter(given.type, wanted.type) for given, wanted in zip(columns, shape, strict=True)]
        super().columns(shape)

    def rows(self, rows: Iterable[Row]) -> int:
        return super().rows(map(self._reshaped, rows))

    def _reshaped(self, row: Row) -> Row:
        for number, (value, column) in enumerate(zip(row, self._shapes[self._sent - 1], strict=True), 1):
            if value is None and not column.nullable:
                raise self._error(11553, f"a non-nullable type for column #{number}, and its value was null")
        return [convert(value) if convert else value for convert, value in zip(self._converters, row, strict=True)]
