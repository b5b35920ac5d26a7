"""Another database than SQL Server: PostgreSQL, through its ODBC driver."""

from contextlib import closing
from datetime import datetime
from decimal import Decimal

import pytest

from ssisdb.dtsx.model import Result
from tests.support.flows import IGNORE, REDIRECT, Flow
from tests.support.flows_database import SAVED, command, destination, dimension, lookup, run_on, servers, source
from tests.support.packages import bind, chain, connection, odbc, oledb, package, result, sql, variable
from tests.support.postgres import DRIVER, PostgresDatabase, running_postgres
from tests.support.running import run
from tests.support.waiting import stopped_once

pytestmark = pytest.mark.slow

ODBC_DESTINATION = {"kind": "SSISODBCDst"}
EXTREMES = {
    "boolean": ("BOOL", "true", "false"),
    "smallint": ("I2", "-32768", "32767"),
    "bigint": ("I8", "-9223372036854775808", "9223372036854775807"),
    "real": ("R4", "0.1", "-3.4e38"),
    "float8": ("R8", "0.1", "-1.7976931348623157e308"),
    "numeric(38,10)": ("NUMERIC,38,10", f"-{'9' * 28}.{'9' * 10}", "0.0000000001"),
    "numeric": ("NUMERIC,30,12", "1.123456789012", "-100000000000000000"),
    "varchar(5)": ("WSTR,6", "''", "'é😀 '"),
    "text": ("NTEXT", "''", "repeat('Ж😀', 9000)"),
    "bytea": ("IMAGE", "''", r"'\x00ff00'"),
    "date": ("DBDATE", "'0001-01-01'", "'9999-12-31'"),
    "time": ("DBTIME2,6", "'00:00'", "'23:59:59.999999'"),
    "timestamp": ("DBTIMESTAMP2,6", "'0001-01-01'", "'9999-12-31 23:59:59.999999'"),
    "timestamptz": ("DBTIMESTAMPOFFSET,6", "'2024-01-01 00:00+05:45'", "'2024-10-27 01:30:00.000001+00'"),
    "uuid": ("GUID", "gen_random_uuid()", "gen_random_uuid()"),
}


@pytest.fixture(scope="module")
def port():
    with running_postgres() as port:
        yield port


@pytest.fixture
def postgres(port):
    database = PostgresDatabase(port)
    with closing(database.connection):
        database.execute("CREATE TABLE t (n int PRIMARY KEY CHECK (n > 0), s varchar(9))")
        yield database


def execute(postgres, *parts, retain=None, cancellation=None, **attributes):
    saved = package(odbc("db", "Dsn=Warehouse;uid=old", Retain=retain), *parts, **attributes)
    return run(saved, servers={"Warehouse": postgres.connection_string}, cancellation=cancellation)


def numbers(postgres):
    return [n for (n,) in postgres.rows("SELECT n FROM t ORDER BY n")]


def test_parameters_are_bound_and_results_stored(postgres):
    given = {"n": 7, "s": "'; -- 😀", "at": datetime(2024, 2, 29, 1, 2, 3), "d": Decimal("1.25")}
    bindings = [
        bind(name, type, name=str(at)) for at, (name, type) in enumerate(zip(given, (4, -9, 93, 2), strict=True), 1)
    ]
    tasks = chain(
        sql("Write", "db", "INSERT INTO t VALUES (?, ?)", bindings[:2], ExecValueVariable="User::count"),
        sql(
            "Read",
            "db",
            "SELECT ?::timestamp + interval '1 day', ?::numeric * 2 AS twice, s FROM t",
            [bind("at", 93, name="1"), bind("d", 2, name="2")],
            [result("1", "at"), result("twice", "d"), result("3", "copy")],
        ),
    )
    ran = execute(
        postgres, [variable(*pair) for pair in given.items()], variable("count", 0), variable("copy", ""), tasks
    )
    assert ran.errors == []
    assert [ran.variables[name] for name in ("count", "at", "d", "copy")] == [
        1,
        datetime(2024, 3, 1, 1, 2, 3),
        2.5,
        given["s"],
    ]


def test_another_providers_package_runs_on_the_driver_that_its_mapping_names(postgres):
    manager = connection("db", "ADO.NET:Npgsql.NpgsqlConnection, Npgsql", "Host=pg.corp;Username=old")
    task = sql("Write", "db", "INSERT INTO t VALUES (@n::int + :n, '@n')", bind("n", 11, name="@n"))
    saved = package(manager, variable("n", 2), task)
    assert "--map-server 'pg.corp=Driver={name};...'" in run(saved).errors[0]
    assert run(saved, servers={"pg.corp": postgres.connection_string}).errors == []
    assert postgres.rows("SELECT * FROM t") == [(4, "@n")]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (lambda: sql("Fail", "db", "SELECT 1; SELECT 1 / 0"), "division by zero"),
        (lambda: sql("Slow", "db", "SELECT pg_sleep(200)", TimeOut=1), "timeout expired"),
        (lambda: sql("Lost", "db", "SELECT pg_terminate_backend(pg_backend_pid())"), "connection was lost"),
        (lambda: sql("Out", "db", "{call p(?)}", bind("n", 4, name="1", direction="Output")), "output parameter"),
        (lambda: sql("Open", "db", "BEGIN; INSERT INTO t VALUES (1)"), "RetainSameConnection"),
    ],
)
def test_failures_say_why(postgres, task, cause):
    assert cause in execute(postgres, variable("n", 0), task()).errors[0]
    assert numbers(postgres) == []


def test_a_driver_that_is_not_installed_is_named():
    ran = run(
        package(oledb("db", SAVED), sql("Read", "db", "SELECT 1")), servers={"*": "Driver={Absent};PWD=Odbc-Secret"}
    )
    assert "no ODBC driver or DSN named Absent" in ran.errors[0] and "Secret" not in ran.errors[0]


def test_a_stop_cancels_the_running_query(postgres):
    with stopped_once(lambda: postgres.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")) as stop:
        ran = execute(postgres, sql("Slow", "db", "SELECT pg_sleep(600)"), cancellation=stop)
    assert ran.results["Slow"] is Result.CANCELED


@pytest.mark.parametrize("retain", [None, True])
def test_a_session_is_carried_on_only_by_a_retained_connection(postgres, retain):
    tasks = chain(sql("Make", "db", "CREATE TEMP TABLE t (n int)"), sql("Write", "db", "INSERT INTO t VALUES (1)"))
    assert execute(postgres, tasks, retain=retain).errors == []
    assert numbers(postgres) == ([] if retain else [1])


@pytest.mark.parametrize(("last", "kept"), [("SELECT 1", [1, 2, 3]), ("SELECT 1 / 0", [])])
def test_a_container_commits_or_rolls_back(postgres, last, kept):
    flow = Flow()
    destination(flow, flow.rows({"n": "I4"}, [(2,), (3,)]), "t", **ODBC_DESTINATION)
    tasks = chain(sql("First", "db", "INSERT INTO t VALUES (1)"), flow.task(), sql("Last", "db", last))
    assert execute(postgres, tasks, TransactionOption=2).succeeded == bool(kept)
    assert numbers(postgres) == kept


def test_a_transaction_does_not_take_two_servers_for_one(port):
    """Their strings differ only in a key of the driver's own."""
    with running_postgres() as other:
        here, there = (
            f"Driver={{{DRIVER}}};Server=127.0.0.1;Port={n};UID=etl;Database=postgres" for n in (port, other)
        )
        tasks = chain(sql("Here", "db", "SELECT 1"), sql("There", "far", "SELECT inet_server_port()", result("1", "n")))
        saved = package(odbc("db", "Dsn=A"), odbc("far", "Dsn=B"), variable("n", 0), tasks, TransactionOption=2)
        ran = run(saved, servers={"A": here, "B": there})
    assert (ran.errors, ran.variables["n"]) == ([], other)


def test_a_tolerated_error_does_not_undo_the_rest_of_a_transaction(postgres):
    tasks = chain(sql("Write", "db", "INSERT INTO t VALUES (1)"), sql("Fail", "db", "SELECT 1 / 0"))
    assert execute(postgres, tasks, TransactionOption=2, MaxErrorCount=9).succeeded
    assert numbers(postgres) == [1]


@pytest.mark.parametrize(("last", "kept"), [("COMMIT", [2]), ("ROLLBACK", [])])
def test_a_load_joins_a_transaction_that_sql_began(postgres, last, kept):
    flow = Flow()
    destination(flow, flow.rows({"n": "I4"}, [(2,)]), "t")
    assert (
        execute(postgres, chain(sql("Begin", "db", "BEGIN"), flow.task(), sql("End", "db", last)), retain=True).errors
        == []
    )
    assert numbers(postgres) == kept


def test_an_offset_and_a_long_fraction_reach_the_server(postgres):
    postgres.execute("CREATE TABLE b (at timestamptz, d numeric)")
    moment, flow = datetime.fromisoformat("2024-01-01 00:30+05:45"), Flow()
    destination(flow, flow.rows({"at": "DBTIMESTAMPOFFSET,7", "d": "WSTR,20"}, [(moment, "0.123456789")]), "b")
    assert run_on(postgres, flow).errors == []
    assert postgres.rows("SELECT at AT TIME ZONE 'UTC', d FROM b") == [
        (datetime(2023, 12, 31, 18, 45), Decimal("0.123456789"))
    ]


@pytest.mark.parametrize("settings", [ODBC_DESTINATION, {}])
@pytest.mark.parametrize("type", EXTREMES)
def test_every_type_goes_from_table_to_table_unchanged(postgres, type, settings):
    own, *values = EXTREMES[type]
    postgres.execute(f"CREATE TABLE a (n int, v {type}); CREATE TABLE b (LIKE a)")
    postgres.execute(f"INSERT INTO a VALUES (1, {values[0]}), (2, {values[1]}), (3, NULL)")
    flow = Flow()
    destination(flow, source(flow, {"n": "I4", "v": own}, table='"public"."a"', kind="SSISODBCSrc"), "b", **settings)
    assert run_on(postgres, flow).errors == []
    assert (
        postgres.rows("SELECT a.v::text, b.v::text FROM a FULL JOIN b USING (n) WHERE a.v IS DISTINCT FROM b.v") == []
    )


@pytest.mark.parametrize("settings", [ODBC_DESTINATION, {}])
def test_only_the_bad_rows_are_redirected(postgres, settings):
    odd = {5: (4, "a"), 20: (20, "much too long"), 21: (-21, "a")}
    flow = Flow(batch_rows=40)
    rows = flow.rows({"n": "I4", "s": "WSTR,20"}, [odd.get(n, (n, "a")) for n in range(1, 100)])
    flow.collect(destination(flow, rows, "t", on_error=REDIRECT, **settings), "bad", ["n", "ErrorCode"])
    assert run_on(postgres, flow).rows("bad") == [(4, -1071607683), (20, -1071607685), (-21, -1071607683)]
    assert numbers(postgres) == [n for n in range(1, 100) if n not in odd]


@pytest.mark.parametrize(("settings", "kept"), [(ODBC_DESTINATION, 34), ({}, 0)])
def test_a_failure_names_its_row(postgres, settings, kept):
    flow = Flow(batch_rows=20)
    destination(flow, flow.rows({"n": "I4"}, [(3 if n == 35 else n,) for n in range(1, 50)]), "t", **settings)
    assert "Row 35:" in run_on(postgres, flow).failure
    assert numbers(postgres) == list(range(1, kept + 1))


@pytest.mark.parametrize("cache", [0, 2])
def test_a_lookup_and_a_command(postgres, cache):
    postgres.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    flow = Flow()
    rows = flow.rows({"n": "I4"}, [(2,), (3,), (1,)])
    settings = {"CacheType": cache, "on_error": IGNORE, "query": "select * from (select * from t) refTable where n = ?"}
    found = lookup(flow, rows, "SELECT * FROM t", {"n": "n"}, {"s": "WSTR,9"}, **settings)
    command(flow, found, "INSERT INTO t VALUES (? + 10, upper(?))", "ns")
    assert run_on(postgres, flow).errors == []
    assert postgres.rows("SELECT * FROM t WHERE n > 10 ORDER BY n") == [(11, "A"), (12, "B"), (13, None)]


def test_a_slowly_changing_dimension(postgres):
    postgres.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    flow = Flow()
    rows = flow.rows({"n": "I4", "s": "WSTR,9"}, [(1, "a"), (2, "c"), (3, "d"), (3, "e")])
    routes = dimension(flow, rows, "SELECT n, s FROM t", {"n": "key", "s": "changing"})
    destination(flow, routes["new"], "t", AccessMode=0)
    command(flow, routes["changing"], "UPDATE t SET s = ? WHERE n = ?", "sn")
    assert run_on(postgres, flow).errors == []
    assert postgres.rows("SELECT * FROM t ORDER BY n") == [(1, "a"), (2, "c"), (3, "e")]


def test_rows_go_to_sql_server(postgres, database):
    database.execute("CREATE TABLE t (n int, d decimal(20, 12), s nvarchar(3))")
    flow = Flow()
    component = flow.component("SSISODBCSrc", connection="far", AccessMode=1, SqlCommand="SELECT 1 n, 1 / 3.0 d, 'é' s")
    rows = component.output()
    for name, type in {"n": "I4", "d": "NUMERIC,20,12", "s": "WSTR,3"}.items():
        rows.column(name, type, external=True, on_truncation=IGNORE)
    destination(flow, rows, "t")
    mappings = {**servers(database), "Warehouse": postgres.connection_string}
    assert flow.run(oledb("db", SAVED), odbc("far", "Dsn=Warehouse"), servers=mappings).errors == []
    assert database.rows("SELECT * FROM t") == [(1, Decimal("0.333333333333"), "é")]
