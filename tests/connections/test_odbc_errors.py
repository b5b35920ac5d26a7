"""Errors that a driver reports late, or that pyodbc raises itself. Microsoft's driver streams, so it shows both."""

from contextlib import closing

import pytest

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import DatabaseError
from ssisdb.connections.statement import parse_statement
from tests.support.odbc import odbc_string
from tests.support.server import Database

THIRD_ROW_FAILS = "SELECT 1 / n FROM (VALUES (1), (1), (0)) AS v (n)"


@pytest.fixture
def link(server):
    with Database(server) as database:
        options = ConnectionString(odbc_string(database, "microsoft"))
        from ssisdb.connections.odbc.link import OdbcLink  # Only now is pyodbc known to load.

        with closing(OdbcLink(options)) as link:
            yield link


@pytest.mark.parametrize("keep", [0, 1])
def test_an_error_among_rows_that_are_not_kept_is_raised(link, keep):
    with pytest.raises(DatabaseError, match="Divide by zero"):
        link.execute(parse_statement(THIRD_ROW_FAILS), keep=keep)


@pytest.mark.parametrize("later", [THIRD_ROW_FAILS, "SELECT 1 / 0"])
def test_an_error_after_the_first_result_is_not_missed(link, later):
    statement = parse_statement(f"SELECT 1; {later}")
    with pytest.raises(DatabaseError, match="Divide by zero"):
        link.execute(statement)
    with pytest.raises(DatabaseError, match="Divide by zero"):
        list(link.read(statement))
    assert list(link.execute_each(statement, [], 2, stop=False).errors) == [0, 1]


def test_pyodbcs_own_error_keeps_its_text(link):
    with pytest.raises(DatabaseError, match="type -151 is not yet supported"):
        link.execute(parse_statement("SELECT CAST(0xE610 AS geography)"))
