import pytest

from tests.support.flows import Flow
from tests.support.flows_database import SAVED, command, destination, servers, source
from tests.support.packages import (
    chain,
    constraint,
    execute_package,
    for_loop,
    ispac,
    oledb,
    package,
    result,
    sequence,
    sql,
    variable,
)
from tests.support.running import run

REQUIRED, NOT_SUPPORTED = 2, 0


@pytest.fixture
def execute(database):
    database.execute("CREATE TABLE t (n int PRIMARY KEY)")

    def execute(*parts, retain=None, more=(), **attributes):
        saved = package(oledb("db", SAVED, Retain=retain), *parts, **attributes)
        return run(saved, servers={**servers(database), **dict(more)})

    return execute


def numbers(database):
    return database.column("SELECT n FROM t ORDER BY n")


def test_a_pooled_connection_is_used_again_but_reset(database, execute):
    first = sql("First", "db", "CREATE TABLE #w (n int); SELECT @@SPID", result("0", "a"))
    state = "SELECT @@SPID, DB_NAME(), ISNULL(OBJECT_ID('tempdb..#w'), 0)"
    second = sql("Second", "db", state, result("0", "b"), result("1", "name"), result("2", "temp"))
    ran = execute(variable("a", 0), variable("b", 1), variable("name", ""), variable("temp", 1), chain(first, second))
    assert [ran.variables[name] for name in ("b", "name", "temp")] == [ran.variables["a"], database.name, 0]


def test_use_does_not_reach_the_next_task(database, execute):
    assert execute(chain(sql("Leave", "db", "USE master"), sql("Write", "db", "INSERT t VALUES (1)"))).succeeded
    assert numbers(database) == [1]


def test_a_retained_connection_carries_a_temp_table_and_a_transaction(database, execute):
    steps = [
        "CREATE TABLE #w (n int); BEGIN TRAN",
        "INSERT t VALUES (1)",
        "ROLLBACK; INSERT #w VALUES (2)",
        "INSERT t SELECT * FROM #w",
    ]
    ran = execute(chain([sql(f"Step {at}", "db", text) for at, text in enumerate(steps)]), retain=True)
    assert ran.succeeded, ran.errors
    assert numbers(database) == [2]


@pytest.mark.parametrize(("last", "kept"), [("INSERT t VALUES (3)", [1, 2, 3]), ("INSERT t VALUES (1)", [])])
def test_a_container_commits_or_rolls_back_its_parallel_tasks(database, execute, last, kept):
    tasks = sql("A", "db", "INSERT t VALUES (1)"), sql("B", "other", "INSERT t VALUES (2)"), sql("C", "db", last)
    work = sequence("Work", *tasks, constraint("A", "C"), constraint("B", "C"), TransactionOption=REQUIRED)
    assert execute(oledb("other", SAVED), work).succeeded == bool(kept)
    assert numbers(database) == kept


def test_work_outside_the_transaction_survives_it(database, execute):
    outside = sql("Log", "db", "INSERT t VALUES (9)", TransactionOption=NOT_SUPPORTED)
    assert not execute(
        chain(outside, sql("Fail", "db", "INSERT t VALUES (1); SELECT 1 / 0")), TransactionOption=REQUIRED
    ).succeeded
    assert numbers(database) == [9]


def test_nothing_commits_by_itself_once_the_transaction_has_ended(database, execute):
    tasks = chain(sql("End it", "db", "INSERT t VALUES (1); ROLLBACK"), sql("Go on", "db", "INSERT t VALUES (2)"))
    assert "transaction has already ended" in execute(tasks, TransactionOption=REQUIRED).errors[0]
    assert numbers(database) == []


def test_a_transaction_may_read_a_second_server_but_not_write_it(database, execute):
    # Under another name, the same server is a second one.
    more = {"FAR": database.connection_string.replace("127.0.0.1", "localhost")}

    def attempt(text):
        tasks = chain(sql("Far", "far", text), sql("Near", "db", "INSERT t SELECT COUNT(*) FROM t"))
        return execute(oledb("far", "Data Source=FAR"), tasks, more=more, TransactionOption=REQUIRED)

    assert attempt("SELECT 1").succeeded
    assert "distributed transaction" in attempt("INSERT t VALUES (7)").errors[0]
    assert numbers(database) == [0]


@pytest.mark.parametrize(("last", "kept"), [("SELECT 1", [11, 12, 13]), ("SELECT 1 / 0", [])])
def test_a_data_flow_reads_and_writes_inside_the_transaction(database, execute, last, kept):
    flow = Flow(batch_rows=1)
    rows = source(flow, {"n": "I4", "m": "I4"}, sql="SELECT n + 10 AS n, n AS m FROM t")
    destination(flow, command(flow, rows, "DELETE t WHERE n = ?", ["m"]), "t", columns=["n"])
    tasks = chain(sql("Fill", "db", "INSERT t VALUES (1), (2), (3)"), flow.task(), sql("Last", "db", last))
    assert execute(tasks, TransactionOption=REQUIRED).succeeded == bool(kept)
    assert numbers(database) == kept


def test_a_fast_load_reaches_a_temp_table(database, execute):
    flow = Flow()
    destination(flow, flow.rows({"n": "I4"}, [(1,), (2,)]), "#w")
    tasks = chain(
        sql("Make", "db", "CREATE TABLE #w (n int)"),
        flow.task(DelayValidation=True),
        sql("Keep", "db", "INSERT t SELECT n FROM #w"),
    )
    ran = execute(tasks, retain=True)
    assert ran.succeeded, ran.errors
    assert numbers(database) == [1, 2]


def test_a_package_that_never_commits_does_not_succeed(database, execute):
    ran = execute(sql("Write", "db", "BEGIN TRAN; INSERT t VALUES (1)"), retain=True)
    assert 'transaction open on "db"' in ran.errors[0] and not ran.succeeded
    assert numbers(database) == []


def test_one_transaction_spans_two_databases_of_a_server(database, execute):
    more = {"OTHER": database.connection_string + ";Database=master"}
    where = sql("Ask", "other", "SELECT DB_NAME()", result("0", "name"))
    tasks = chain(sql("One", "db", "INSERT t VALUES (1)"), where, sql("Two", "db", "INSERT t VALUES (2)"))
    ran = execute(
        oledb("other", "Data Source=OTHER"), variable("name", ""), tasks, more=more, TransactionOption=REQUIRED
    )
    assert (ran.errors, ran.variables["name"], numbers(database)) == ([], "master", [1, 2])


@pytest.mark.parametrize(("last", "kept"), [("SELECT 1", [1, 2, 3]), ("SELECT 1 / 0", [])])
def test_a_child_with_a_retained_connection_joins_its_parents_transaction(database, last, kept):
    database.execute("CREATE TABLE t (n int)")
    child = package(oledb("db", SAVED, Retain=True), sql("Add", "db", "INSERT t SELECT COUNT(*) + 1 FROM t"))
    calls = for_loop("Loop", "@n = 0", "@n < 3", "@n = @n + 1", execute_package("Call", "Child.dtsx"))
    parent = package(
        oledb("db", SAVED), variable("n", 0), chain(calls, sql("Last", "db", last)), TransactionOption=REQUIRED
    )
    project = ispac("Project", {"Parent.dtsx": parent, "Child.dtsx": child})
    assert run("Parent.dtsx", project=project, servers=servers(database)).succeeded == bool(kept)
    assert numbers(database) == kept
