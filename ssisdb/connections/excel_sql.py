"""The SQL that packages send to a workbook: SELECT, CREATE TABLE and DROP TABLE."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from python_calamine import CellError

from ssisdb.connections.batches import split_batches
from ssisdb.connections.excel import Table, Workbook
from ssisdb.connections.excel_areas import unquoted
from ssisdb.connections.excel_cells import MOMENTS, as_datetime, cell_text
from ssisdb.connections.excel_tables import create_table, drop_table
from ssisdb.connections.manager import ConnectionManager
from ssisdb.connections.paths import PathMap
from ssisdb.datatypes.recordset import Recordset
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError, Unsupported

_NAME = r"""(\[[^\]]+\]|`[^`]+`|"[^"]+"|[\w$]+)"""
_CREATE = re.compile(rf"CREATE\s+TABLE\s*{_NAME}\s*\((.*)\)", re.IGNORECASE | re.DOTALL)
_COLUMN = re.compile(rf"\s*{_NAME}\s*\w[\w\s]*+(?:\([\w\s,]*\))?[\w\s]*+(?:,|$)")
_DROP = re.compile(rf"DROP\s+TABLE\s*{_NAME}", re.IGNORECASE)
_WHOLE_TABLE = re.compile(rf"SELECT\s*\*\s*FROM\s*{_NAME}", re.IGNORECASE)


def check(manager: ConnectionManager, paths: PathMap, sql: str) -> Iterator[SsisError]:
    try:
        statements = _statements(sql)
        for statement in filter(_is_query, statements):
            check_query(statement)
        yield from Workbook(manager, paths).problems(writing=not all(map(_is_query, statements)))
    except SsisError as problem:
        yield problem


def execute(
    manager: ConnectionManager, paths: PathMap, sql: str, parameters: Sequence[object] = ()
) -> Recordset | None:
    """Run the statements, and return the rows of the first query."""
    workbook = Workbook(manager, paths)
    result = None
    for statement in _statements(sql):
        if _is_query(statement):
            result = result or _recordset(query(workbook, statement, parameters))
            continue
        for problem in workbook.problems(writing=True):
            raise problem
        if created := _CREATE.fullmatch(statement):
            create_table(workbook.path, created[1], _column_names(created[2]))
        elif dropped := _DROP.fullmatch(statement):
            drop_table(workbook.path, dropped[1])
    return result


def whole_table(sql: str) -> str | None:
    """Return the table of a `SELECT * FROM table`."""
    found = _WHOLE_TABLE.fullmatch(_trimmed(sql))
    return found[1] if found else None


def check_query(sql: str) -> None:
    if not whole_table(sql):
        from ssisdb.connections.excel_query import Query

        Query(sql)


def query(workbook: Workbook, sql: str, parameters: Sequence[object] = ()) -> Table:
    if table := whole_table(sql):
        return workbook.table(table)
    from ssisdb.connections.excel_query import Query  # sqlglot is slow to import.

    return Query(sql).run(workbook, parameters)


def _trimmed(statement: str) -> str:
    return statement.strip().rstrip(";").strip()


def _is_query(statement: str) -> bool:
    return statement.lstrip("( ")[:6].upper() == "SELECT"


def _statements(sql: str) -> list[str]:
    statements = [statement for batch in split_batches(sql) if (statement := _trimmed(batch.text))]
    for statement in statements:
        if not (_is_query(statement) or _CREATE.fullmatch(statement) or _DROP.fullmatch(statement)):
            raise Unsupported(
                f"{statement.split()[0].upper()} on a workbook",
                f"A workbook takes SELECT, CREATE TABLE and DROP TABLE, one to a batch, and not {statement[:60]!r}.",
            )
    return statements


def _column_names(definitions: str) -> list[str]:
    names: list[str] = []
    at = 0
    while at < len(definitions.rstrip()) or not names:
        found = _COLUMN.match(definitions, at)
        if found is None:
            raise SsisError(f"CREATE TABLE needs a column's name and type at {definitions[at:].strip()[:40]!r}.")
        names.append(unquoted(found[1]))
        at = found.end()
    return names


def _recordset(table: Table) -> Recordset:
    """Give each column the type that all its cells have, or else text, so that no value is lost."""
    types, columns = [], []
    for position, name in enumerate(table.names):
        cells: list[Any] = [row[position] for row in table.rows]
        kinds = {type(cell) for cell in cells if cell is not None}
        if CellError in kinds:
            error = next(cell for cell in cells if isinstance(cell, CellError))
            raise SsisError(f'The column "{name}" holds the error {error.value}.')
        convert: Callable[[Any], object]
        if kinds == {bool}:
            kind, convert = Kind.BOOL, bool
        elif kinds and kinds <= {int, float}:
            whole = kinds == {int} and not table.area  # A count; the numbers in cells are all doubles.
            kind, convert = (Kind.I4, int) if whole else (Kind.R8, float)
        elif kinds and kinds <= set(MOMENTS):
            kind, convert = Kind.DATE, as_datetime
        else:
            kind, convert = Kind.WSTR, cell_text
        types.append(DataType(kind))
        columns.append([None if cell is None else convert(cell) for cell in cells])
    return Recordset(table.names, types, list(zip(*columns, strict=True)))
