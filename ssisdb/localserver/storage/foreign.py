"""Lets one SQLite connection read a table that is elsewhere: in another database, or in memory.

ATTACH would be faster, but it pins the other database's snapshot until this one's transaction ends, and a
transaction must see what others commit meanwhile.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import apsw

from ssisdb.localserver.environment import Connection
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import IN_MEMORY, Table
from ssisdb.localserver.storage import tables
from ssisdb.localserver.values.grouping import RowsByKey

_ROWID = -1
_OPERATORS = {
    apsw.SQLITE_INDEX_CONSTRAINT_EQ: "=",
    apsw.SQLITE_INDEX_CONSTRAINT_GT: ">",
    apsw.SQLITE_INDEX_CONSTRAINT_GE: ">=",
    apsw.SQLITE_INDEX_CONSTRAINT_LT: "<",
    apsw.SQLITE_INDEX_CONSTRAINT_LE: "<=",
}

# The rows of a table in memory, each ending with its rowid. Given the values that some columns must have, it may
# leave other rows out.
Lister = Callable[[Sequence[tuple[int, Any]]], Sequence[Row]]
# A stored table's own connection, or the lister of one in memory.
Origin = Callable[[], Connection | Lister]


def expose(connection: Connection, table: Table, origin: Origin) -> None:
    module: Any = _ForeignTable(table, origin)
    connection.create_module(table.storage, module, use_bestindex_object=True, eponymous_only=True, read_only=True)
    connection.installed.add(table.storage)


class _ForeignTable:
    """Both the module and its one table, in the names that apsw calls."""

    def __init__(self, table: Table, origin: Origin) -> None:
        self.table = table
        self.origin = origin
        self.searches: list[tuple[tuple[tuple[int, str], ...], frozenset[int]]] = []

    def Connect(self, *_: object) -> tuple[str, "_ForeignTable"]:
        return f"CREATE TABLE x ({tables.column_list(self.table)})", self

    def BestIndexObject(self, info: apsw.IndexInfo) -> bool:
        tests: list[tuple[int, str]] = []
        for number in range(info.nConstraint):
            position, operator = info.get_aConstraint_iColumn(number), _OPERATORS.get(info.get_aConstraint_op(number))
            is_listed = position == _ROWID and self.table.database == IN_MEMORY
            if is_listed or not operator or not info.get_aConstraint_usable(number):
                continue
            if position == _ROWID or info.get_aConstraint_collation(number) == (
                self.table.columns[position].type.sqlite_collation or "BINARY"
            ):
                tests.append((position, operator))
                info.set_aConstraintUsage_argvIndex(number, len(tests))
        # SQLite's last bit stands for every column from the 64th on.
        used = frozenset(at for at in range(len(self.table.columns)) if min(at, 63) in info.colUsed)
        search = (tuple(tests), used)
        if search not in self.searches:
            self.searches.append(search)
        info.idxNum = self.searches.index(search)
        equalities = sum(operator == "=" for _, operator in tests)
        info.estimatedRows = max(1, 10 // equalities) if equalities else 1000 // (1 + len(tests))
        info.estimatedCost = 20.0 * info.estimatedRows
        return True

    def Open(self) -> "_Cursor":
        return _Cursor(self)

    def Disconnect(self) -> None:
        """There is nothing to release."""


class _Cursor:
    """Rows here end with their rowid. From its second search on, it hashes the rows unless an index serves."""

    def __init__(self, foreign: _ForeignTable) -> None:
        self.table = foreign.table
        self.searches = foreign.searches
        self.origin = foreign.origin()
        self.searched = False
        self.hashes: dict[int, RowsByKey] = {}
        self.rows: Iterator[Row] = iter(())
        self.row: Any = None

    def Filter(self, number: int, _: object, values: tuple[Any, ...]) -> None:
        tests, used = self.searches[number]
        equal = [
            (position, value) for (position, operator), value in zip(tests, values, strict=True) if operator == "="
        ]
        if not isinstance(self.origin, Connection) and not self.searched and equal:
            self.rows = iter(self.origin(equal))
        elif isinstance(self.origin, Connection) and (not self.searched or not equal or self._indexed(equal)):
            self.rows = self._read(used, tests, values)
        else:
            if number not in self.hashes:
                keyed = (([row[position] for position, _ in equal], row) for row in self._read(used, (), ()))
                self.hashes[number] = RowsByKey([self.table.columns[position].type for position, _ in equal], keyed)
            self.rows = iter(self.hashes[number][[value for _, value in equal]])
        self.searched = True
        self.row = next(self.rows, None)

    def _indexed(self, equal: list[tuple[int, Any]]) -> bool:
        if any(position == _ROWID for position, _ in equal):
            return True
        ids = {self.table.columns[position].id for position, _ in equal}
        return any(index.columns[0] in ids for index in self.table.indexes if index.enabled and not index.columnstore)

    def _read(self, used: frozenset[int], tests: Sequence[tuple[int, str]], values: tuple[Any, ...]) -> Iterator[Row]:
        if not isinstance(self.origin, Connection):
            return iter(self.origin(()))
        columns = self.table.columns
        items = ", ".join(column.storage if at in used else "NULL" for at, column in enumerate(columns))
        names = [*[column.storage for column in columns], "rowid"]
        where = " AND ".join(f"{names[position]} {operator} ?" for position, operator in tests) or "1"
        return self.origin.execute(f"SELECT {items}, rowid FROM {self.table.storage} WHERE {where}", values)

    def Eof(self) -> bool:
        return self.row is None

    def Next(self) -> None:
        self.row = next(self.rows, None)

    def Column(self, position: int) -> Any:
        return self.row[position]

    def Rowid(self) -> Any:
        return self.row[-1]

    def Close(self) -> None:
        self.rows = iter(())
