"""A connection that breaks fails its task. It is never taken for a row's error, and nothing is sent twice."""

from contextlib import closing

import pytest

from tests.support.flows import IGNORE, Flow
from tests.support.flows_database import SAVED, command, destination, source
from tests.support.packages import chain, oledb, package, sql
from tests.support.proxy import Proxy
from tests.support.running import run
from tests.support.server import Database


@pytest.fixture
def line(server):
    """A relay to a new database."""
    with closing(Proxy(server.port)) as proxy, Database(server) as database:
        database.execute("CREATE TABLE t (n int)")
        proxy.database = database
        proxy.servers = {"*": f"{database.connection_string};Server=127.0.0.1,{proxy.port};Encrypt=no"}
        yield proxy


def assert_lost(ran, line, rows):
    assert "was lost" in ran.errors[0] and not ran.succeeded
    assert (line.lost, line.database.value("SELECT COUNT(*) FROM t")) == (1, rows)


def test_a_statement_whose_reply_is_lost_ran_once(line):
    line.lose_reply_to("INSERT t")
    assert_lost(
        run(package(oledb("db", SAVED), sql("Write", "db", "INSERT t VALUES (1)")), servers=line.servers), line, 1
    )


def test_a_command_that_ignores_errors_still_fails(line):
    line.lose_reply_to("INSERT t")
    flow = Flow()
    command(flow, flow.rows({"n": "I4"}, [(1,), (2,), (3,)]), "INSERT t VALUES (?)", "n", on_error=IGNORE)
    assert_lost(flow.run(oledb("db", SAVED), servers=line.servers), line, 2)


def test_a_source_that_breaks_off_is_not_taken_for_a_short_one(line):
    line.lose_reply_to("REPLICATE", holding="end")
    many = ", ".join(f"(VALUES (1), (2), (3), (4), (5), (6), (7), (8)) {name} (n)" for name in "abcd")
    query = f"SELECT a.n, REPLICATE(N'x', 900) AS s FROM {many} UNION ALL SELECT 0, REPLICATE(N'end', 300)"
    flow = Flow()
    destination(flow, source(flow, {"n": "I4"}, sql=query), "t")
    assert_lost(flow.run(oledb("db", SAVED), servers=line.servers), line, 0)


def test_a_retained_session_is_not_replaced_in_silence(line):
    line.lose_reply_to("SELECT 42")
    steps = sql("Begin", "db", "BEGIN TRAN"), sql("Lose", "db", "SELECT 42", ForceExecutionResult=0)
    tasks = chain(*steps, sql("Write", "db", "INSERT t VALUES (1)"))
    ran = run(package(oledb("db", SAVED, Retain=True), tasks), servers=line.servers)
    assert_lost(ran, line, 0)
    assert "lost earlier" in ran.errors[1]
