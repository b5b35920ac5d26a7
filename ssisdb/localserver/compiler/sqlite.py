"""Running compiled SELECTs on SQLite, and the few functions through which they call back into Python."""

import marshal
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import apsw

from ssisdb.localserver.compiler.terms import Late, Run, Unit, free_columns
from ssisdb.localserver.environment import Connection, Frame, active
from ssisdb.localserver.errors import NotSupported, SchemaChanged, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values.types import Value

_MARK = re.compile(r"§\d+(?:\.\w+)?|[¶†]\d+|\brows_\d+\(")
_FUNCTIONS = "call"


class Statement:
    """A SELECT. The columns that it takes from outside, `outer`, are given when it is run.

    A `nested` one runs only while another does, and shares what that one's hash look-ups have read.
    """

    def __init__(self, unit: Unit, sql: str, outer: Sequence[str] | None = None, *, nested: bool = False) -> None:
        self._unit = None if nested else unit
        self.outer = free_columns(sql) if outer is None else outer
        self._bindings: list[Any] = [None] * len(self.outer)
        self._late: list[tuple[int, Run]] = []
        self._needs = {_FUNCTIONS}
        tables: dict[Table, None] = {}
        resolved = {column: f"?{number}" for number, column in enumerate(self.outer, 1)}

        def resolve(match: re.Match[str]) -> str:
            mark = match[0]
            if mark in resolved:
                return resolved[mark]
            if mark[0] == "§":
                return "s" + mark[1:]
            if mark[0] == "†":
                table = unit.tables[int(mark[1:])]
                tables[table] = None
                return table.storage
            if mark[0] == "r":
                self._needs.add(mark[:-1])
                return mark
            value = unit.parameters[int(mark[1:])]
            if isinstance(value, Late):
                self._late.append((len(self._bindings), value.run))
            self._bindings.append(value)
            resolved[mark] = f"?{len(self._bindings)}"
            return resolved[mark]

        self.sql = _MARK.sub(resolve, sql)
        self._tables = tuple(tables)
        # SQLite counts parameters up to the highest that it sees.
        used = [number for number, column in enumerate(self.outer, 1) if re.search(rf"{column}\b", sql)]
        self._count = len(self._bindings) if len(self._bindings) > len(self.outer) else max(used, default=0)

    def _open(self, frame: Frame, outer: Sequence[Any]) -> apsw.Cursor:
        if self._unit and self._unit.found is not None:
            self._unit.found.pop(frame, None)
        connection = frame.connection(self._tables)
        if not self._needs <= connection.installed:
            _install(connection, self._needs)
        bindings = self._bindings.copy()
        if outer:
            bindings[: len(outer)] = outer
            del bindings[self._count :]
        for position, run in self._late:
            bindings[position] = run(frame, ())
        return connection.execute(self.sql, bindings)

    def all(self, frame: Frame, outer: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        try:
            return self._open(frame, outer).fetchall()
        except (apsw.SQLError, apsw.TooBigError) as error:
            raise _translated(error) from error

    def value(self, frame: Frame, outer: Sequence[Any] = ()) -> Value:
        """The result of a SELECT of one row and one column."""
        value: Value = self.all(frame, outer)[0][0]
        return value

    def stream(self, frame: Frame, outer: Sequence[Any] = ()) -> Iterator[Row]:
        try:
            # Closing this generator closes the cursor too.
            yield from self._open(frame, outer)
        except (apsw.SQLError, apsw.TooBigError) as error:
            raise _translated(error) from error


def _translated(error: Exception) -> SqlError:
    if "no such table" in str(error):
        return SchemaChanged()
    if "integer overflow" in str(error):
        return SqlError(8115, "Arithmetic overflow error converting expression to data type bigint.", state=2)
    return NotSupported(f"A query of this size or shape ({error})")


def closure(unit: Unit, sql: str) -> Run | None:
    """The closure of an expression that holds a subquery. Most are never run by themselves, so it is built late."""
    if free_columns(sql):
        return None
    statement: Statement | None = None

    def run(frame: Frame, row: Row) -> Value:
        nonlocal statement
        if statement is None:
            statement = Statement(unit, f"SELECT {sql}")
        return statement.value(frame)

    return run


def python_rows(unit: Unit, width: int, function: Callable[..., Iterable[Row]], arguments: Sequence[str]) -> str:
    """A FROM item of the rows that `function(*arguments)` gives, with columns c0, c1 and so on.

    A row may have one more value, which is its rowid.
    """
    return f"rows_{width}({unit.pointer(function)}, {packed(unit, arguments)})"


def packed(unit: Unit, arguments: Sequence[str]) -> str:
    """What the hidden column `arguments` of such an item takes."""
    return unit.call(_pack, *arguments)


def given_rows(width: int, column: str) -> str:
    """A FROM item of the rows that the outer `column` brings, wrapped by `rows_argument`."""
    return f"rows_{width}({column}, NULL)"


def rows_argument(rows: Iterable[Row]) -> object:
    return apsw.pyobject(lambda: rows)


def lateral_rows(unit: Unit, width: int, sql: str) -> str:
    """A FROM item that runs `sql` anew for the outer columns that it reads. SQLite itself has no LATERAL."""
    statement = Statement(unit, sql, nested=True)
    return python_rows(unit, width, lambda *outer: statement.all(active.frame, outer), statement.outer)


def _pack(*values: Value) -> bytes:
    """Arguments travel as one, since SQLite compares each past the sixteenth again, which a NULL fails."""
    return marshal.dumps(values)


class _Rows:
    """The virtual table behind `python_rows`; it is its own module."""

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


def _install(connection: Connection, needs: set[str]) -> None:
    for name in needs - connection.installed:
        if name == _FUNCTIONS:
            connection.create_scalar_function("call", operator.call, deterministic=True)  # type: ignore[arg-type]
            connection.create_scalar_function("call_each", operator.call)  # type: ignore[arg-type]
            connection.create_window_function("exact_sum", _ExactSum, 1)  # type: ignore[arg-type]
            connection.create_window_function("checksum_agg", _Checksum, 1)  # type: ignore[arg-type]
            # Without this, SQLite prepares a statement again whenever the parameter of its LIMIT is bound.
            connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        else:
            module: Any = _Rows(int(name.removeprefix("rows_")))
            connection.create_module(name, module, use_bestindex_object=True, eponymous_only=True, read_only=True)
        connection.installed.add(name)
