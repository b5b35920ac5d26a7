"""The small parts of a refused fast load may go as INSERTs. The rows must land as a load would have put them."""

import pytest

from tests.support.flows import REDIRECT, Flow
from tests.support.flows_database import destination, run_on

ROWS = 300


def load(database, **settings):
    """Every other row is a duplicate. Returns the keys of those that were redirected."""
    flow = Flow()
    rows = flow.rows({"n": "I4", "s": "STR,9,1252"}, [(n // 2, None) for n in range(ROWS)])
    flow.collect(destination(flow, rows, "t", on_error=REDIRECT, **settings), columns=["n"])
    ran = run_on(database, flow)
    assert ran.errors == []
    return [n for (n,) in ran.rows()]


@pytest.mark.parametrize(
    ("columns", "settings", "stored"),
    [
        ("n int PRIMARY KEY, s varchar(9)", {}, None),
        ("n int PRIMARY KEY, s varchar(9) DEFAULT 'default'", {}, "default"),
        ("n int PRIMARY KEY, s varchar(9) DEFAULT 'default'", {"FastLoadKeepNulls": True}, None),
        ("n int IDENTITY PRIMARY KEY, s varchar(9)", {"FastLoadKeepIdentity": True}, None),
        ("n int PRIMARY KEY CHECK (n < 0), s varchar(9)", {"FastLoadOptions": "TABLOCK"}, None),
    ],
)
def test_the_good_rows_follow_the_options_of_the_load(database, columns, settings, stored):
    database.execute(f"CREATE TABLE t ({columns})")
    assert load(database, **settings) == list(range(ROWS // 2))
    assert database.rows("SELECT n, s FROM t ORDER BY n") == [(n, stored) for n in range(ROWS // 2)]


def test_a_row_may_still_refer_to_a_later_one(database):
    database.execute("CREATE TABLE t (n int PRIMARY KEY, parent int REFERENCES t (n))")
    flow = Flow()
    rows = flow.rows({"n": "I4", "parent": "I4"}, [(n, None if n % 2 else n + 1) for n in range(14)] + [(3, None)])
    flow.collect(destination(flow, rows, "t", on_error=REDIRECT), columns=["n"])
    assert run_on(database, flow).rows() == [(3,)]


def test_no_trigger_fires(database):
    database.execute("CREATE TABLE t (n int PRIMARY KEY, s varchar(9)); CREATE TABLE log (n int)")
    database.execute("CREATE TRIGGER logged ON t AFTER INSERT AS INSERT log VALUES (1)")
    assert len(load(database)) == ROWS // 2
    assert database.rows("SELECT n FROM log") == []


def test_an_error_that_is_not_of_the_data_fails_the_load(database):
    database.execute("CREATE TABLE t (n int PRIMARY KEY CHECK (SQRT(n) >= 0))")
    flow = Flow()
    flow.collect(destination(flow, flow.rows({"n": "I4"}, [(1,), (1,), (-1,)]), "t", on_error=REDIRECT), columns=["n"])
    assert "floating point" in run_on(database, flow).failure
