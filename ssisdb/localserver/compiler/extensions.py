"""What the compiler adds to a SQLite connection: calls into Python, tables of Python's rows, and two aggregates."""

import marshal
import operator
from collections.abc import Iterator
from typing import Any

import apsw

from ssisdb.localserver.environment import Connection
from ssisdb.localserver.output import Row
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values.types import Value

FUNCTIONS = "call"


class _Rows:
    """The virtual table behind `sqlite.python_rows`; it is its own module."""

    def __init__(self, width: int) -> None:
        self.width = width

    def Connect(self, *arguments: object) -> tuple[str, "_Rows"]:
        columns = ", ".join(f"c{position}" for position in range(self.width))
        return f"CREATE TABLE x({columns}, function HIDDEN, arguments HIDDEN)", self

    def BestIndexObject(self, index: apsw.IndexInfo) -> bool:
        for number in range(index.nConstraint):
            hidden = index.get_aConstraint_iColumn(number) - self.width
            if hidden >= 0:
                if not index.get_aConstraint_usable(number):
                    return False
                index.set_aConstraintUsage_argvIndex(number, hidden + 1)
                index.set_aConstraintUsage_omit(number, True)
        index.estimatedCost = 1000.0
        index.estimatedRows = 100
        return True

    def Open(self) -> "_RowCursor":
        return _RowCursor(self.width)

    def Disconnect(self) -> None:
        """There is nothing to release."""


class _RowCursor:
    rows: Iterator[Row] | None = None
    row: Any = None
    number = 0

    def __init__(self, width: int) -> None:
        self.width = width

    def Filter(self, number: int, name: str, arguments: tuple[Any, ...]) -> None:
        function, *given = arguments
        self.rows = iter(function(*marshal.loads(given[0])) if any(given) else function())
        self.number = 0
        self.Next()

    def Next(self) -> None:
        self.row = next(self.rows, None)  # type: ignore[arg-type]
        self.number += 1

    def Eof(self) -> bool:
        return self.row is None

    def Column(self, position: int) -> Any:
        return self.row[position]

    def Rowid(self) -> Any:
        return self.row[self.width] if len(self.row) > self.width else self.number

    def Close(self) -> None:
        self.rows = None


class _ExactSum:
    """The sum of stored exact numbers of any width, as text, since it may pass 64 bits."""

    def __init__(self) -> None:
        self.total = self.count = 0

    def step(self, value: Any) -> None:
        if value is not None:
            self.total += decimals.unpack(value)
            self.count += 1

    def inverse(self, value: Any) -> None:
        if value is not None:
            self.total -= decimals.unpack(value)
            self.count -= 1

    def value(self) -> Value:
        return str(self.total) if self.count else None

    final = value


class _Checksum(_ExactSum):
    def step(self, value: Any) -> None:
        if value is not None:
            self.total ^= value
            self.count += 1

    def inverse(self, value: Any) -> None:
        if value is not None:
            self.total ^= value
            self.count -= 1

    def value(self) -> Value:
        return self.total if self.count else None

    final = value


def install(connection: Connection, needs: set[str]) -> None:
    for name in needs - connection.installed:
        if name == FUNCTIONS:
            connection.create_scalar_function("call", operator.call, deterministic=True)  # type: ignore[arg-type]
            connection.create_scalar_function("call_each", operator.call)  # type: ignore[arg-type]
            connection.create_window_function("exact_sum", _ExactSum, 1)
            connection.create_window_function("checksum_agg", _Checksum, 1)
            # Without this, SQLite prepares a statement again whenever the parameter of its LIMIT is bound.
            connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        else:
            module: Any = _Rows(int(name.removeprefix("rows_")))
            connection.create_module(name, module, use_bestindex_object=True, eponymous_only=True, read_only=True)
        connection.installed.add(name)
