import pytest

from tests.support.flows import FAIL, IGNORE, REDIRECT, Flow
from tests.support.flows_database import command, run_on

ROWS = [(n,) for n in range(150)]
ADD = """CREATE PROC add_one @n int AS BEGIN
    IF @n % 70 = 69 BEGIN RAISERROR('not %d', 16, 1, @n); RETURN END
    INSERT t (n) VALUES (@n)
END"""


@pytest.fixture
def table(database):
    database.execute("CREATE TABLE t (id int IDENTITY, n int CHECK (n % 70 <> 69))")
    database.execute(ADD)
    return database


def run_command(database, sql, on_error, rows=ROWS, type="I4", **options):
    flow = Flow()
    output = command(flow, flow.rows({"n": type}, rows), sql, ["n"], on_error=on_error, **options)
    flow.collect(output)
    flow.collect(output.errors, "bad", ["n", "ErrorCode"])
    return run_on(database, flow)


def written(database):
    return database.rows("SELECT n FROM t ORDER BY id")


STATEMENTS = [
    "INSERT t (n) VALUES (?) -- one row",
    "EXEC add_one ?",
    "dbo.add_one ?",
    "{call add_one(?)}",
    "DECLARE @n int = ?; EXEC add_one @n",
    "INSERT t (n) SELECT CAST(IIF(v % 70 = 69, 'x', STR(v)) AS int) FROM (SELECT ? AS v) s",
]


@pytest.mark.parametrize("sql", STATEMENTS)
def test_nothing_runs_after_the_row_that_fails(table, sql):
    assert "Row 70:" in run_command(table, sql, FAIL).failure
    assert written(table) == ROWS[:69]


@pytest.mark.parametrize("sql", STATEMENTS)
def test_each_refused_row_is_redirected_and_the_rest_run_once_in_order(table, sql):
    ran = run_command(table, sql, REDIRECT)
    assert [n for n, _ in ran.rows("bad")] == [69, 139]
    assert written(table) == ran.rows() == [row for row in ROWS if row[0] not in (69, 139)]


def test_an_ignored_row_goes_on(table):
    assert run_command(table, "EXEC add_one ?", IGNORE).rows() == ROWS


def test_a_value_that_does_not_fit_its_parameter_stops_at_its_row(table):
    ran = run_command(table, "EXEC add_one ?", FAIL, [("1",), ("x",), ("3",)], "WSTR,1", types={"n": "I4"})
    assert "Row 2, column \"n\", value 'x'" in ran.failure
    assert written(table) == [(1,)]


@pytest.mark.parametrize("on_error", [FAIL, REDIRECT])
def test_an_output_parameter_overwrites_its_column(database, on_error):
    database.execute("CREATE PROC spell @n int, @s nvarchar(9) OUTPUT AS SET @s = @s + CAST(@n AS nvarchar(3))")
    flow = Flow()
    rows = flow.rows({"n": "I4", "s": "WSTR,9"}, [(n, "é") for n in range(70)])
    flow.collect(
        command(flow, rows, "EXEC spell ?, ? OUTPUT", "ns", outputs="s", names=["@n", "@s"], on_error=on_error)
    )
    assert run_on(database, flow).rows() == [(n, f"é{n}") for n in range(70)]
