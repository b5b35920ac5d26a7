"""A table's rows and indexes in SQLite.

Columns have no affinity, so SQLite converts nothing and may use any index for any comparison.
"""

import re
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from weakref import WeakKeyDictionary

import apsw

from ssisdb.localserver.environment import Connection
from ssisdb.localserver.errors import SchemaChanged
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Index, Table, TableColumn
from ssisdb.localserver.values.types import INTEGERS

_COPY_ROWS = 5000
_INSERTS: WeakKeyDictionary[Table, str] = WeakKeyDictionary()


class DuplicateKey(Exception):
    def __init__(self, index: Index, row: Row, *, creating: bool = False) -> None:
        self.index = index
        self.row = row
        self.creating = creating


def new_storage() -> str:
    """A name that no table of any database has had, so that it needs no prefix on any connection."""
    return "t" + secrets.token_hex(8)


def column_list(table: Table) -> str:
    return ", ".join(column.storage + _collate(column) for column in table.columns)


def _collate(column: TableColumn) -> str:
    name = column.type.sqlite_collation
    return f" COLLATE {name}" if name else ""


def ordering_key(table: Table) -> Index | None:
    """A clustered key of one integer is also the rowid, so that a scan follows its order as on SQL Server."""
    for index in table.indexes:
        if index.number == 1 and index.unique and len(index.columns) == 1 and not index.descending:
            column = table.column_by_id(index.columns[0])
            if column.type.kind in INTEGERS and not column.nullable:
                return index
    return None


def create(connection: Connection, table: Table) -> None:
    connection.execute(f"CREATE TABLE {table.storage} ({column_list(table)})")
    for index in table.indexes:
        create_index(connection, table, index)


def drop(connection: Connection, table: Table) -> None:
    connection.execute(f"DROP TABLE {table.storage}")


def clear(connection: Connection, table: Table) -> None:
    connection.execute(f"DELETE FROM {table.storage}")


def create_index(connection: Connection, table: Table, index: Index) -> None:
    if index.columnstore or not index.enabled:
        return
    name = f"{table.storage}_{index.number}"
    columns = [table.column_by_id(id) for id in index.columns]
    plain = ", ".join(column.storage + " DESC" * (column.id in index.descending) for column in columns)
    native = not index.filter_sql and not any(column.nullable for column in columns)
    # SQLite takes NULLs for distinct from each other, and SQL Server does not.
    key = ", ".join(f"{column.storage} IS NULL, ifnull({column.storage}, 0){_collate(column)}" for column in columns)
    where = f" WHERE {index.filter_sql}" if index.filter_sql else ""
    try:
        connection.execute(f"CREATE {'UNIQUE' * (index.unique and native)} INDEX {name} ON {table.storage} ({plain})")
        if index.unique and not native:
            connection.execute(f"CREATE UNIQUE INDEX {name}_key ON {table.storage} ({key}){where}")
    except apsw.ConstraintError:
        found = connection.execute(f"SELECT * FROM {table.storage}{where} GROUP BY {key} HAVING count(*) > 1 LIMIT 1")
        raise DuplicateKey(index, found.fetchall()[0], creating=True) from None


def drop_index(connection: Connection, table: Table, index: Index) -> None:
    name = f"{table.storage}_{index.number}"
    connection.execute(f"DROP INDEX IF EXISTS {name}; DROP INDEX IF EXISTS {name}_key")


def scan(connection: Connection, table: Table) -> Iterator[Row]:
    return connection.execute(f"SELECT * FROM {table.storage} NOT INDEXED")


def count(connection: Connection, table: Table) -> int:
    try:
        return int(connection.execute(f"SELECT count(*) FROM {table.storage}").get)
    except (apsw.SQLError, apsw.SchemaChangeError):
        raise SchemaChanged from None


def copy(connection: Connection, old: Table, new: Table, reshape: Callable[[Row], Row]) -> None:
    """Move the rows to a table of another layout."""
    create(connection, new)
    rows = scan(connection, old)
    try:
        while chunk := [reshape(row) for row in islice(rows, _COPY_ROWS)]:
            insert(connection, new, chunk)
    except DuplicateKey as duplicate:
        duplicate.creating = True
        raise
    finally:
        del rows
    drop(connection, old)


def _insert_sql(table: Table) -> str:
    sql = _INSERTS.get(table)
    if sql is None:
        names = [column.storage for column in table.columns]
        values = [f"?{number}" for number in range(1, len(names) + 1)]
        if key := ordering_key(table):
            names.append("rowid")
            values.append(values[table.positions[key.columns[0]]])
        sql = _INSERTS[table] = f"INSERT INTO {table.storage} ({', '.join(names)}) VALUES ({', '.join(values)})"
    return sql


def insert(connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    _write(connection, table, _insert_sql(table), rows, rows)


def update(connection: Connection, table: Table, rows: Sequence[tuple[int, Row]], columns: Collection[int]) -> None:
    whole = [row for _, row in rows]
    keys = [index for index in table.indexes if index.unique and (index.filter or set(index.columns) & set(columns))]
    if keys and (len(rows) > 1 or ordering_key(table) in keys):
        # Keys must be unique when the statement ends, not after each row: SET id = id + 1 is fine.
        delete(connection, table, [rowid for rowid, _ in rows])
        if ordering_key(table):
            insert(connection, table, whole)
        else:
            names = ", ".join(column.storage for column in table.columns)
            sql = f"INSERT INTO {table.storage} (rowid, {names}) VALUES (?{', ?' * len(table.columns)})"
            _write(connection, table, sql, [(rowid, *row) for rowid, row in rows], whole)
    elif columns:
        positions = [table.positions[id] for id in columns]
        sql = f"UPDATE {table.storage} SET {', '.join(f'c{id} = ?' for id in columns)} WHERE rowid = ?"
        _write(connection, table, sql, [[*[row[at] for at in positions], rowid] for rowid, row in rows], whole)


def delete(connection: Connection, table: Table, rowids: Sequence[int]) -> None:
    connection.executemany(f"DELETE FROM {table.storage} WHERE rowid = ?", zip(rowids))


def _write(connection: Connection, table: Table, sql: str, bindings: Sequence[Row], rows: Sequence[Row]) -> None:
    before = connection.total_changes()
    try:
        connection.executemany(sql, bindings)
    except apsw.ConstraintError as error:
        raise DuplicateKey(_violated(table, str(error)), rows[connection.total_changes() - before]) from None


def _violated(table: Table, message: str) -> Index:
    if named := re.search(r"_(\d+)_key'", message):
        return next(index for index in table.indexes if index.number == int(named[1]))
    columns = tuple(int(id) for id in re.findall(r"\.c(\d+)", message))
    found = next((index for index in table.indexes if index.unique and index.columns == columns), None)
    found = found or ordering_key(table)
    assert found
    return found
