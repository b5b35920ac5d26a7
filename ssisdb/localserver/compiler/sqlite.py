"""Running compiled SELECTs on SQLite, and the FROM items through which they read rows from Python."""

import marshal
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import apsw

from ssisdb.localserver.compiler import extensions
from ssisdb.localserver.compiler.terms import Late, Run, Unit, free_columns
from ssisdb.localserver.environment import Frame, active
from ssisdb.localserver.errors import NotSupported, SchemaChanged, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table
from ssisdb.localserver.values.types import Value

_MARK = re.compile(r"§\d+(?:\.\w+)?|[¶†]\d+|\brows_\d+\(")


class Statement:
    """A SELECT. The columns that it takes from outside, `outer`, are given when it is run.

    A `nested` one runs only while another does, and shares what that one's hash look-ups have read.
    """

    def __init__(self, unit: Unit, sql: str, outer: Sequence[str] | None = None, *, nested: bool = False) -> None:
        self._unit = None if nested else unit
        self.outer = free_columns(sql) if outer is None else outer
        self._bindings: list[Any] = [None] * len(self.outer)
        self._late: list[tuple[int, Run]] = []
        self._needs = {extensions.FUNCTIONS}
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
        if self._unit and self._unit.found:
            self._unit.found.pop(frame, None)
        connection = frame.connection(self._tables)
        if not self._needs <= connection.installed:
            extensions.install(connection, self._needs)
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
        except (apsw.SQLError, apsw.SchemaChangeError, apsw.TooBigError) as error:
            raise _translated(error) from error

    def value(self, frame: Frame, outer: Sequence[Any] = ()) -> Value:
        """The result of a SELECT of one row and one column."""
        value: Value = self.all(frame, outer)[0][0]
        return value

    def stream(self, frame: Frame, outer: Sequence[Any] = ()) -> Iterator[Row]:
        try:
            # Closing this generator closes the cursor too.
            yield from self._open(frame, outer)
        except (apsw.SQLError, apsw.SchemaChangeError, apsw.TooBigError) as error:
            raise _translated(error) from error


def _translated(error: Exception) -> SqlError:
    if isinstance(error, apsw.SchemaChangeError) or "no such table" in str(error):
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
