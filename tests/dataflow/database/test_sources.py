from datetime import date

import pytest

from tests.support import packages
from tests.support.flows import IGNORE, REDIRECT, Flow
from tests.support.flows_database import SAVED, run_on, source

COLUMNS = {"name": "WSTR,5", "id": "I4"}
ROWS = [("Ann", 1), ("Bo", 2), (None, 3)]


@pytest.fixture
def people(database):
    database.execute("CREATE TABLE [my people] (ID int PRIMARY KEY, extra bit, Name varchar(9))")
    database.execute("INSERT [my people] VALUES (1, 0, 'Ann'), (2, 0, 'Bo'), (3, 1, NULL)")
    return database


@pytest.mark.parametrize(
    "settings",
    [
        {"table": "[dbo].[my people]"},
        {"sql": "DECLARE @t TABLE (n int); INSERT @t VALUES (1); SELECT * FROM [my people] ORDER BY ID; SELECT 1"},
        {"AccessMode": 1, "OpenRowsetVariable": "User::table"},
        {"AccessMode": 3, "SqlCommandVariable": "User::query"},
        {"kind": "DataReaderSourceAdapter", "table": '"dbo"."my people"'},
        {"kind": "SSISODBCSrc", "sql": "SELECT * FROM [my people]"},
    ],
)
def test_every_access_mode_matches_columns_by_name(people, settings):
    flow = Flow()
    flow.collect(source(flow, COLUMNS, **settings))
    variables = packages.variable("table", "my people"), packages.variable("query", "SELECT * FROM [my people]")
    manager = packages.ado_net("db", SAVED) if "kind" in settings else None
    assert run_on(people, flow, *variables, manager=manager).rows() == ROWS


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("SELECT * FROM [my people] WHERE ID < ? AND ID > ?", ["Parameter0:Input", "Parameter1"]),
        ("EXEC between_ ?, ?", ["@below:Input", "@above:Input"]),
        ("between_ @above = ?, @below = ?", ["@below", "@above"]),
    ],
)
def test_parameters_bind_in_order_or_by_a_procedures_names(people, sql, names):
    people.execute(
        "CREATE PROC between_ @above int, @below int AS SELECT * FROM [my people] WHERE ID > @above AND ID < @below"
    )
    flow = Flow()
    mapping = f'"{names[0]}",{packages.variable_id("high")};"{names[1]}",User::low;'
    flow.collect(source(flow, COLUMNS, sql=sql, ParameterMapping=mapping))
    assert run_on(people, flow, packages.variable("high", 3), packages.variable("low", 1)).rows() == [("Bo", 2)]


def test_values_that_do_not_fit_follow_their_dispositions(database):
    flow = Flow()
    sql = "SELECT * FROM (VALUES ('abcdef', '2024-01-02'), ('ab', 'never'), ('a', NULL)) v (s, day)"
    rows = source(flow, {"s": "WSTR,3", "day": "DBDATE"}, sql=sql, each={"on_error": REDIRECT, "on_truncation": IGNORE})
    flow.collect(rows)
    flow.collect(rows.errors, "bad", ["s", "ErrorCode"])
    ran = run_on(database, flow)
    assert (ran.rows(), ran.rows("bad")) == ([("abc", date(2024, 1, 2)), ("a", None)], [("ab", -1071607694)])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sql": "SELECT 1 AS id"}, 'no column "name"'),
        ({"sql": "SELECT 1 AS id, 'toolong' AS name"}, "Row 1, column \"name\", value 'toolong'"),
        ({"sql": "SELECT 1 AS id, 'a' AS name; RAISERROR('afterwards', 16, 1)"}, "afterwards"),
        ({"sql": "DECLARE @n int"}, "no result set"),
        ({"table": "[my people]; DROP TABLE x"}, "not the name"),
    ],
)
def test_failures_say_why(people, settings, cause):
    flow = Flow()
    flow.collect(source(flow, COLUMNS, **settings))
    assert cause in run_on(people, flow).failure
