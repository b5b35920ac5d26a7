from datetime import datetime
from decimal import Decimal

import pytest

from ssisdb.datatypes.variables import DB_NULL
from ssisdb.dtsx.model import Result
from tests.support.flows_database import SAVED, servers
from tests.support.packages import (
    ado_net,
    bind,
    chain,
    connection,
    file_connection,
    odbc,
    oledb,
    package,
    result,
    sql,
    variable,
)
from tests.support.running import run
from tests.support.waiting import stopped_once

OLEDB, ADO_NET = (lambda: oledb("db", SAVED)), (lambda: ado_net("db", SAVED))
ODBC = lambda: odbc("db", r"Driver={SQL Server Native Client 11.0};Server=OLD\SQL;Trusted_Connection=yes")  # noqa: E731
ADO = lambda: connection("db", "ADO", SAVED + ";Provider=SQLNCLI11.1")  # noqa: E731


@pytest.fixture
def execute(database):
    def execute(*parts, manager=OLEDB, **options):
        return run(package(manager(), *parts), servers=servers(database), **options)

    return execute


def values(ran, *names):
    assert ran.succeeded, ran.errors
    return tuple(ran.variables[name] for name in names)


@pytest.mark.parametrize(
    ("manager", "text", "names", "types"),
    [
        (OLEDB, "INSERT t VALUES (?, ?, '?')", "10", (130, 3)),
        (ODBC, "INSERT t VALUES (?, ?, '?')", "21", (-9, 4)),
        (ADO_NET, "INSERT t VALUES (@n, @Text, '?')", ["@text", "n"], (16, 11)),
    ],
)
def test_each_provider_binds_in_its_own_way(database, execute, manager, text, names, types):
    database.execute("CREATE TABLE t (n int, s nvarchar(50), mark char(1))")
    bindings = bind("s", types[0], name=names[0]), bind("n", types[1], name=names[1])
    hostile = "'); DROP TABLE t -- 😀"
    ran = execute(variable("n", 7), variable("s", hostile), sql("Insert", "db", text, *bindings), manager=manager)
    assert ran.succeeded, ran.errors
    assert database.rows("SELECT * FROM t") == [(7, hostile, "?")]


@pytest.mark.parametrize(
    ("manager", "text", "names", "types", "options"),
    [
        (OLEDB, "EXEC ? = p ?, ? OUTPUT", "012", (3, 130), {}),
        (ODBC, "{? = call p(?, ?)}", "123", (4, -9), {}),
        (ADO, "p", ["r", "a", "b"], (3, 202), {"IsStoredProc": True}),
        (ADO_NET, "dbo.[p]", ["@r", "@n", "@s"], (11, 16), {"IsStoredProc": True}),
    ],
)
def test_a_procedure_gives_its_outputs_and_return_value(database, execute, manager, text, names, types, options):
    database.execute("CREATE PROC p @n int, @s nvarchar(20) OUTPUT AS BEGIN SET @s = REPLICATE(N'é', @n); RETURN 5 END")
    bindings = (
        bind("r", types[0], name=names[0], direction="ReturnValue"),
        bind("n", types[0], name=names[1]),
        bind("s", types[1], name=names[2], direction="Output", size=2),
    )
    variables = variable("r", 0), variable("n", 3), variable("s", "")
    assert values(execute(*variables, sql("Call", "db", text, *bindings, **options), manager=manager), "r", "s") == (
        5,
        "ééé",
    )


def test_a_value_is_converted_to_its_bindings_type(database, execute):
    database.execute(
        "CREATE TABLE t (at datetime, big bigint, exact decimal(20, 6), day date, flag bit, long varchar(max))"
    )
    moment, long = datetime(2024, 2, 29, 23, 59, 58), "x" * 9000
    given = {"at": moment, "big": "12", "exact": Decimal("1.234567"), "day": "2024-03-01", "flag": True, "long": long}
    bindings = map(bind, given, [7, 20, 131, 133, 3, 129])
    ran = execute(
        [variable(*pair) for pair in given.items()], sql("Insert", "db", "INSERT t VALUES (?,?,?,?,?,?)", *bindings)
    )
    assert ran.succeeded, ran.errors
    assert database.rows("SELECT * FROM t") == [(moment, 12, given["exact"], datetime(2024, 3, 1).date(), True, long)]


@pytest.mark.parametrize(
    ("value", "type", "cause"), [(2**40, 3, '"User::v" cannot be bound as DT_I4'), ("Ж", 129, "NVARCHAR")]
)
def test_a_value_that_its_binding_would_damage_is_refused(execute, value, type, cause):
    ran = execute(
        variable("v", value, "Int64" if type == 3 else None), sql("Select", "db", "SELECT ?", bind("v", type))
    )
    assert cause in ran.errors[0]


def test_a_single_row_is_bound_by_name_or_position(execute):
    query = (
        "SELECT CAST(3 AS smallint) AS n, CAST(1.25 AS money), CAST(2.5 AS numeric(5, 2)) AS x, NULL AS nothing, NULL"
    )
    variables = variable("n", 0, "Int16"), variable("m", 0.0), variable("x", 0.0), variable("s", "old"), variable("o")
    bindings = result("N", "n"), result("1", "m"), result("x", "x"), result("nothing", "s"), result("4", "o")
    assert values(execute(*variables, sql("Read", "db", query, *bindings)), *"nmxso") == (3, 1.25, 2.5, "", DB_NULL)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT 1, 'abc'", "cannot be converted to Int32"),
        ("SELECT 1, 1.5", "would be truncated"),
        ("SELECT 1, NULL", "is NULL"),
        ("SELECT 1", "no column 1"),
    ],
)
def test_a_mismatch_names_the_variable_and_changes_none(execute, query, cause):
    ran = execute(variable("a", 0), variable("b", 0), sql("Read", "db", query, result("0", "a"), result("1", "b")))
    assert '"User::b"' in ran.errors[0] and cause in ran.errors[0]
    assert ran.variables["a"] == 0


def test_without_conversion_the_types_must_match(execute):
    task = sql("Read", "db", "SELECT CAST(1 AS smallint)", result("0", "n"), TypeConversionMode="None")
    assert "(DT_I2) differs from the variable's type (Int32)" in execute(variable("n", 0), task).errors[0]


def test_no_row_fails_a_single_row_result(execute):
    ran = execute(variable("n", 0), sql("Read", "db", "SELECT 1 WHERE 1 = 0", result("0", "n")))
    assert "no rows were returned" in ran.errors[0]


def test_a_full_result_set_is_the_first_one_after_any_row_counts(database, execute):
    database.execute("CREATE TABLE t (n int, s varchar(5))")
    text = "INSERT t VALUES (1, 'a'), (2, NULL); SELECT * FROM t ORDER BY n; SELECT 3"
    (rows,) = values(execute(variable("o"), sql("Read", "db", text, result("0", "o"), result_set="Rowset")), "o")
    assert (rows.names, rows.rows) == (["n", "s"], [(1, "a"), (2, None)])


@pytest.mark.parametrize(("manager", "expected"), [(OLEDB, '<ROOT><a n="1"/></ROOT>'), (ADO_NET, '<a n="1"/>')])
def test_an_xml_result_is_text(execute, manager, expected):
    task = sql("Read", "db", "SELECT 1 AS n FOR XML RAW('a')", result("0", "x"), result_set="XML")
    assert values(execute(variable("x", ""), task, manager=manager), "x") == (expected,)


def test_batches_share_a_session_and_their_parameters(database, execute):
    database.execute("CREATE TABLE t (n int)")
    text = (
        "CREATE TABLE #w (n int)\nGO\nINSERT #w VALUES (?)\ngo 2\nSELECT ? + 1\nGO\nSELECT 0\nINSERT t SELECT n FROM #w"
    )
    task = sql("Script", "db", text, bind("n"), result("0", "r"), ExecValueVariable="User::count")
    assert values(execute(variable("n", 4), variable("r", 0), variable("count", 0), task), "r", "count") == (5, 2)
    assert database.rows("SELECT n FROM t") == [(4,), (4,)]


def test_an_error_after_the_first_result_fails_the_task_and_stops_later_batches(database, execute):
    database.execute("CREATE TABLE t (n int)")
    failing = "SET NOCOUNT ON; SELECT 1; RAISERROR('too late', 16, 1); RETURN"
    text = f"INSERT t VALUES (1)\nGO\n{failing}\nGO\nINSERT t VALUES (2)"
    (error,) = execute(sql("Script", "db", text)).errors
    assert "too late" in error and "line 3" in error
    assert database.rows("SELECT n FROM t") == [(1,)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_sql_may_be_in_a_file(execute, tmp_path, encoding):
    (tmp_path / "Query.sql").write_text("-- " + "x" * 4_000_000 + "\r\nSELECT N'é€'\r\nGO", encoding)
    task = sql("Read", "db", "script", result("0", "s"), source="FileConnection")
    ran = execute(variable("s", ""), file_connection("script", r"C:\Sql\query.sql"), task, paths={r"C:\Sql": tmp_path})
    assert values(ran, "s") == ("é€",)


def test_the_sql_may_be_an_expression_variable(execute):
    text = variable("text", "", expression='"SELECT " + (DT_WSTR, 9) @n + " * 2"')
    assert values(
        execute(variable("n", 21), text, sql("Read", "db", "User::text", result("0", "n"), source="Variable")), "n"
    ) == (42,)


@pytest.mark.parametrize(
    ("names", "cause"), [("12", "numbered from 0"), ("0a", "mix of numbers and names"), ("0", "2 parameter markers")]
)
def test_wrong_bindings_are_explained(execute, names, cause):
    task = sql("Read", "db", "SELECT ?, ?", [bind("n", name=name) for name in names])
    assert cause in execute(variable("n", 1), task).errors[0]


def test_a_transaction_left_open_is_not_lost_in_silence(database, execute):
    database.execute("CREATE TABLE t (n int)")
    assert "RetainSameConnection" in execute(sql("Write", "db", "BEGIN TRAN; INSERT t VALUES (1)")).errors[0]
    assert database.rows("SELECT n FROM t") == []


def test_a_timeout_stops_the_query_and_keeps_a_retained_session(execute):
    tasks = chain(
        sql("Make", "db", "CREATE TABLE #w (n int); INSERT #w VALUES (9)"),
        sql("Slow", "db", "WAITFOR DELAY '00:05'", TimeOut=1, ForceExecutionResult=0),
        sql("Read", "db", "SELECT n FROM #w", result("0", "n")),
    )
    ran = execute(variable("n", 0), tasks, manager=lambda: oledb("db", SAVED, Retain=True))
    assert "timeout expired" in ran.errors[0]
    assert ran.variables["n"] == 9


def test_a_stop_cancels_the_running_query(database, execute):
    database.execute("CREATE TABLE t (n int)")
    task = sql("Slow", "db", "INSERT t VALUES (1); WAITFOR DELAY '00:05'; INSERT t VALUES (2)")
    with stopped_once(lambda: database.rows("SELECT n FROM t")) as stop:
        assert execute(task, cancellation=stop).results["Slow"] is Result.CANCELED
    assert database.rows("SELECT n FROM t") == [(1,)]


def test_a_refused_login_names_the_connection_and_not_the_password(database):
    mapping = {"*": database.connection_string + ";Password=Wrong-Secret"}
    (error,) = run(package(OLEDB(), sql("Read", "db", "SELECT 1")), servers=mapping).errors
    assert '"db"' in error and "Wrong-Secret" not in error


def test_a_failed_statement_is_not_shown_past_a_secrets_name(execute):
    (error,) = execute(sql("Call", "db", "EXEC absent @pwd = 'Hidden-Text'")).errors
    assert "EXEC absent" in error and "Hidden" not in error


@pytest.mark.parametrize(
    ("manager", "marker", "name", "type", "expected"), [(OLEDB, "?", "0", 3, -1), (ADO_NET, "@b", "@b", 11, 1)]
)
def test_true_is_the_number_that_its_provider_makes_of_it(execute, manager, marker, name, type, expected):
    step = sql("Echo", "db", f"SELECT {marker}", bind("b", type, name=name), result("0", "n"))
    assert values(execute(variable("b", True), variable("n", 0), step, manager=manager), "n") == (expected,)
