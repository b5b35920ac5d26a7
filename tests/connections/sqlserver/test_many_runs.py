"""Enough runs of a statement that they share commits and, on Babelfish, are prepared."""

from contextlib import closing

import polars as pl
import pytest

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import Argument
from ssisdb.connections.sqlserver.link import SqlServerLink
from ssisdb.connections.statement import parse_statement
from ssisdb.datatypes.types import DataType, Kind

RUNS, BAD = 700, [200, 201, 500]
UPDATE = "UPDATE t SET n = n + ? WHERE id = ?"


@pytest.fixture
def link(database):
    database.execute("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n >= 0))")
    database.execute(f"INSERT t VALUES {', '.join(f'({id}, 0)' for id in range(RUNS))}")
    database.execute("CREATE PROCEDURE p @n int, @id int AS UPDATE t SET n = n + @n WHERE id = @id")
    with closing(SqlServerLink(ConnectionString(database.connection_string))) as link:
        yield link


def each(link, sql, *columns, stop):
    arguments = [Argument(DataType(Kind.I4), pl.Series(values, dtype=pl.Int32)) for values in columns]
    return link.execute_each(parse_statement(sql), arguments, RUNS, stop=stop)


@pytest.mark.parametrize("sql", [UPDATE, "EXEC p ?, ?", f"DECLARE @unused int; {UPDATE}"])
@pytest.mark.parametrize("stop", [False, True])
def test_each_row_runs_once_and_an_error_belongs_to_its_row(link, database, sql, stop):
    outcomes = each(link, sql, [-1 if id in BAD else id + 1 for id in range(RUNS)], range(RUNS), stop=stop)
    assert sorted(outcomes.errors) == (BAD[:1] if stop else BAD)
    expected = [(0 if id in BAD or (stop and id > BAD[0]) else id + 1,) for id in range(RUNS)]
    assert database.rows("SELECT n FROM t ORDER BY id") == expected
    assert not link.in_transaction


def test_each_query_gets_its_own_row(link):
    outcomes = each(link, "SELECT id FROM t WHERE id = ? AND id % 2 = 0", range(RUNS), stop=True)
    assert outcomes.first_rows == {id: (id,) for id in range(0, RUNS, 2)}


def test_a_text_that_does_not_compile_fails_its_first_row(link):
    assert list(each(link, "UPDATE t SET missing = ?", range(RUNS), stop=True).errors) == [0]
