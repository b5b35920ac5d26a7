"""What a session sends to its client, and what a remote procedure call brings, free of the wire format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values.types import Column, SqlType, Value

Row = Sequence[Value]

MAX_PARAMETERS = 2100


class Command(IntEnum):
    """The kind of statement that a DONE token reports. Drivers tell a SELECT's count from a change's by it."""

    OTHER = 0
    SELECT = 0xC1
    INSERT = 0xC3
    DELETE = 0xC4
    UPDATE = 0xC5
    EXECUTE = 0xE0
    BULK_INSERT = 0xF0
    MERGE = 0x117


class TransactionChange(IntEnum):
    """What happened to the outermost transaction. Nested ones and savepoints are not reported."""

    BEGAN = 8
    COMMITTED = 9
    ROLLED_BACK = 10


@dataclass(frozen=True, slots=True)
class TableValue:
    """A table-valued parameter. Without columns it is the default: an empty table."""

    schema: str
    type_name: str
    columns: tuple[Column, ...]
    rows: Sequence[Row]


@dataclass(slots=True)  # a frozen one is slower to make
class Argument:
    """An argument of a remote procedure call. `name` has its @, and is "" for one given by position."""

    name: str
    type: SqlType
    value: Value
    output: bool = False
    default: bool = False
    table: TableValue | None = None


@dataclass(frozen=True, slots=True)
class ReturnValue:
    """The final value of an OUTPUT argument; `position` counts the call's arguments from 0."""

    position: int
    name: str
    type: SqlType
    value: Value


class Output(Protocol):
    """Where the results of one request go. The last token of the reply is the wire's business."""

    def columns(self, columns: Sequence[Column]) -> None:
        """Open a result set, which the next `done` closes."""

    def rows(self, rows: Iterable[Row]) -> int:
        """Stream rows of the open result set, and count them. What the iterable raises passes through."""

    def done(self, command: Command = Command.OTHER, count: int | None = None, *, nested: bool = False) -> None:
        """End a statement, failed or not. `count` is None under NOCOUNT; `nested` is inside a procedure or an RPC."""

    def procedure_done(self, status: int | None, values: Sequence[ReturnValue] = ()) -> None:
        """End an RPC, or an EXEC of the batch itself. `status` is None if the procedure did not return."""

    def message(self, error: SqlError) -> None:
        """Send an error that nothing caught or, up to severity 10, a message. PRINT is number 0, severity 0."""

    def database_changed(self, new: str, old: str) -> None:
        """Report USE. The caller sends message 5701."""

    def transaction_changed(self, change: TransactionChange) -> None:
        """Report the start or the end of a transaction, whatever caused it."""

    def flush(self) -> None:
        """Send what is buffered now, as RAISERROR WITH NOWAIT asks."""
