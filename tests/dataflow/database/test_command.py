import pytest

from tests.support.flows import FAIL, IGNORE, REDIRECT, Flow
from tests.support.flows_database import SAVED, command, run_on, servers
from tests.support.packages import oledb
from tests.support.running import run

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


def commanded(database, sql, on_error, rows=ROWS, type="I4", **options):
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
    "DECLARE @n int = ?, @s char(1) = '?'; EXEC add_one @n",
    "INSERT t (n) SELECT CAST(IIF(v % 70 = 69, 'x', STR(v)) AS int) FROM (SELECT ? AS v) s",
]


@pytest.mark.parametrize("sql", STATEMENTS)
def test_nothing_runs_after_the_row_that_fails(table, sql):
    assert "Row 70:" in commanded(table, sql, FAIL).failure
    assert written(table) == ROWS[:69]


@pytest.mark.parametrize("sql", STATEMENTS)
def test_each_refused_row_is_redirected_and_the_rest_run_once_in_order(table, sql):
    ran = commanded(table, sql, REDIRECT)
    assert [n for n, _ in ran.rows("bad")] == [69, 139]
    assert written(table) == ran.rows() == [row for row in ROWS if row[0] not in (69, 139)]


def test_an_ignored_row_goes_on(table):
    assert commanded(table, "EXEC add_one ?", IGNORE).rows() == ROWS


def test_a_value_that_does_not_fit_its_parameter_stops_at_its_row(table):
    ran = commanded(table, "EXEC add_one ?", FAIL, [("1",), ("x",), ("3",)], "WSTR,1", types={"n": "I4"})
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


def test_a_row_does_not_see_the_identity_of_the_one_before(table):
    flow = Flow()
    rows = flow.rows({"n": "I4", "id": "I4"}, [(1, 0), (0, 0), (2, 0), (0, 0)])
    sql = "INSERT t (n) SELECT v FROM (SELECT ? AS v) s WHERE v > 0; SELECT ? = SCOPE_IDENTITY()"
    flow.collect(command(flow, rows, sql, ["n", "id"], outputs=["id"]))
    assert run_on(table, flow).rows() == [(1, 1), (0, None), (2, 2), (0, None)]


def test_a_transaction_that_a_failed_row_leaves_open_does_not_swallow_the_next(table):
    table.execute(
        "CREATE PROC careless @n int AS BEGIN TRAN; INSERT t (n) VALUES (@n);"
        "IF @n = 3 BEGIN RAISERROR('no', 16, 1); RETURN END; COMMIT"
    )
    ran = commanded(table, "EXEC careless ?", REDIRECT, ROWS[:8])
    assert written(table) == ran.rows() == [row for row in ROWS[:8] if row != (3,)]


def test_no_row_commits_after_one_has_rolled_back_the_containers_transaction(table):
    table.execute("CREATE PROC undoing @n int AS IF @n = 3 ROLLBACK ELSE INSERT t (n) VALUES (@n)")
    flow = Flow()
    command(flow, flow.rows({"n": "I4"}, ROWS[:8]), "EXEC undoing ?", ["n"], on_error=IGNORE)
    ran = run(flow.package(oledb("db", SAVED), TransactionOption=2), servers=servers(table))
    assert "transaction has ended" in ran.errors[0]
    assert written(table) == []


@pytest.fixture
def counters(database):
    database.execute("CREATE TABLE c (id int PRIMARY KEY, hits int NOT NULL DEFAULT 0, nesting int, text varchar(3))")
    database.execute("INSERT c (id, text) SELECT value, IIF(value % 200 = 150, 'x', '0') FROM GENERATE_SERIES(0, 399)")
    return database


MANY = [(n,) for n in range(400)]
COUNTING = "UPDATE [dbo].[c] SET hits += 1, nesting = @@TRANCOUNT + CAST(text AS int) WHERE id = ?"


@pytest.mark.parametrize(
    ("on_error", "counted"), [(FAIL, MANY[:150]), (REDIRECT, [row for row in MANY if row[0] % 200 != 150])]
)
def test_rows_that_share_a_commit_still_fail_one_by_one(counters, on_error, counted):
    ran = commanded(counters, COUNTING, on_error, MANY)
    assert "Row 151:" in ran.failure if on_error == FAIL else [n for n, _ in ran.rows("bad")] == [150, 350]
    assert counters.rows("SELECT id, hits FROM c WHERE hits > 0 ORDER BY id") == [(n, 1) for (n,) in counted]
    assert counters.value("SELECT COUNT(DISTINCT nesting) FROM c") == 2  # some did share one


@pytest.mark.parametrize(
    "more",
    [
        "CREATE TRIGGER noting ON c AFTER UPDATE AS RETURN",
        "CREATE TABLE child (id int REFERENCES c ON UPDATE CASCADE)",
    ],
)
def test_rows_share_no_commit_where_a_change_does_more(counters, more):
    counters.execute(more)
    assert len(commanded(counters, COUNTING, REDIRECT, MANY).rows()) == 398
    assert counters.value("SELECT COUNT(DISTINCT nesting) FROM c") == 1


def test_rows_share_no_commit_under_a_timeout(counters):
    flow = Flow()
    output = command(flow, flow.rows({"n": "I4"}, MANY[:140]), COUNTING, ["n"])
    output.component.set(CommandTimeout=60)
    assert run_on(counters, flow).succeeded
    assert counters.value("SELECT COUNT(DISTINCT nesting) FROM c") == 1
