from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisdb.dataflow.database import key_index
from tests.support import packages
from tests.support.flows import IGNORE, REDIRECT, Flow
from tests.support.flows_database import SAVED, command, destination, lookup, run_on, servers
from tests.support.running import run

FULL, PARTIAL, NONE = 0, 1, 2
CODES = [("a",), ("A",), ("a ",), (None,), ("z",), ("a",)]


@pytest.fixture
def reference(database):
    database.execute("CREATE TABLE ref (id int IDENTITY, code nvarchar(9)); INSERT ref VALUES ('a'), (NULL), ('b')")
    return database


def look_up(flow, rows=CODES, sql="SELECT * FROM ref", **settings):
    return lookup(flow, flow.rows({"code": "WSTR,3"}, rows), sql, {"code": "code"}, {"id": "I4"}, **settings)


@pytest.mark.parametrize(
    ("settings", "ids"),
    [
        ({"CacheType": FULL}, [1, None, None, 2, None, 1]),
        ({"CacheType": PARTIAL}, [1, 1, 1, None, None, 1]),
        ({"CacheType": NONE}, [1, 1, 1, None, None, 1]),
        (
            {"CacheType": NONE, "query": "SELECT TOP 1 * FROM ref WHERE code >= ? ORDER BY code DESC"},
            [3, 3, 3, None, None, 3],
        ),
    ],
)
def test_a_full_cache_compares_exactly_and_the_other_modes_in_the_database(reference, settings, ids):
    flow = Flow()
    flow.collect(look_up(flow, on_error=IGNORE, **settings))
    assert run_on(reference, flow).rows() == [(code, id) for (code,), id in zip(CODES, ids, strict=True)]


@pytest.mark.parametrize("cache", [FULL, NONE])
@pytest.mark.parametrize("settings", [{"NoMatchBehavior": 1}, {"on_error": REDIRECT}])
def test_unmatched_rows_go_where_they_are_sent(reference, cache, settings):
    flow = Flow(batch_rows=2)
    matched = look_up(flow, [("z",), ("y",), ("b",), ("x",)], CacheType=cache, **settings)
    flow.collect(matched)
    flow.collect(matched.unmatched, "unmatched")
    flow.collect(matched.errors, "bad", ["code", "ErrorCode"])
    ran = run_on(reference, flow)
    assert ran.rows() == [("b", 3)]
    if "on_error" in settings:
        assert ran.rows("bad") == [(code, -1071607778) for code in "zyx"]
    else:
        assert ran.rows("unmatched") == [(code,) for code in "zyx"]


def test_no_match_fails_with_the_key(reference):
    flow = Flow()
    flow.collect(look_up(flow, [("a",), ("q",)]))
    assert "Row 2: Row yielded no match during lookup: code = 'q'" in run_on(reference, flow).failure


def test_the_first_of_several_matches_is_used_with_a_warning(reference):
    flow = Flow()
    flow.collect(look_up(flow, [("k",)], "SELECT N'k' AS code, id FROM ref ORDER BY id DESC"))
    ran = run_on(reference, flow)
    assert ran.rows() == [("k", 3)] and "duplicate keys" in ran.warnings[0]


def test_a_reference_key_is_never_cut_to_make_a_match(database):
    flow = Flow()
    rows = flow.rows({"s": "WSTR,2", "d": "NUMERIC,5,1"}, [("ab", Decimal("1.5"))])
    sql = "SELECT * FROM (VALUES (N'abc', 1.50, 1), (N'ab', 1.55, 2), (N'ab', 1.50, 3)) v (s, d, id)"
    flow.collect(lookup(flow, rows, sql, {"s": "s", "d": "d"}, {"id": "I4"}), columns=["id"])
    assert run_on(database, flow).rows() == [(3,)]


@pytest.mark.parametrize("cache", [PARTIAL, NONE])
@pytest.mark.parametrize("batch_rows", [None, 2])
@pytest.mark.parametrize("writer", ["destination", "command"])
def test_a_key_that_the_flow_has_just_inserted_is_found(reference, cache, batch_rows, writer):
    flow = Flow(batch_rows=batch_rows)
    matched = look_up(
        flow, [(code,) for code in ["x", "y", "X", "a", "y ", "z", "z", "x"]], CacheType=cache, NoMatchBehavior=1
    )
    flow.collect(matched, columns=["id"])
    if writer == "command":
        command(flow, matched.unmatched, "INSERT ref VALUES (?)", ["code"])
    else:
        destination(flow, matched.unmatched, "[dbo].[ref]", AccessMode=0)
    assert run_on(reference, flow).rows() == [(4,), (1,), (5,), (6,), (4,)]
    assert reference.value("SELECT COUNT(*) FROM ref") == 6


def test_many_keys_are_asked_for_together(database):
    database.execute("CREATE TABLE ref (a int, b int, id int, PRIMARY KEY (a, b))")
    database.execute("INSERT ref VALUES " + ", ".join(f"({n}, {n % 3}, {-n})" for n in range(0, 600, 2)))
    flow = Flow()
    rows = flow.rows({"a": "I4", "b": "I4"}, [(n % 600, n % 3) for n in range(700)])
    matched = lookup(
        flow, rows, "SELECT * FROM ref", {"a": "a", "b": "b"}, {"id": "I4"}, CacheType=NONE, on_error=IGNORE
    )
    flow.collect(matched, columns=["id"])
    assert run_on(database, flow).rows() == [(None if n % 2 else -(n % 600),) for n in range(700)]


@pytest.mark.parametrize("file", [False, True])
def test_a_cache_transform_fills_a_lookups_cache(database, tmp_path, file):
    cache = packages.connection("cache", "CACHE", str(tmp_path / "ref.caw"), UseFile=file)
    fill, use = Flow("Fill"), Flow("Use")
    transform = fill.component("Cache", connection="cache")
    input = transform.input(fill.rows({"c": "WSTR,3", "n": "I4"}, [("a", 5), ("b", 6)]))
    transform.output(synchronous=input)
    input.column("c", CacheColumnName="code")
    input.column("n", CacheColumnName="id")
    use.collect(look_up(use, [("b",)], connection="cache", ConnectionType=1))
    both = packages.package(cache, packages.oledb("db", SAVED), use.parts, packages.chain(fill.task(), use.task()))
    assert run(both, servers=servers(database)).variables["out"].rows == [("b", 6)]
    later = use.run(packages.connection("cache", "CACHE", str(tmp_path / "ref.caw"), UseFile=file))
    assert later.rows() == [("b", 6)] if file else "is empty" in later.failure


KEYS = st.lists(st.none() | st.integers(-3, 3) | st.sampled_from([-(2**63), 2**63 - 1]))


@given(KEYS, KEYS, st.sampled_from([0, 10**6]))
def test_every_kind_of_index_finds_the_first_equal_key(reference, wanted, joined_rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(key_index, "_JOINED_ROWS", joined_rows)
        found = key_index.KeyIndex([pl.Series(reference, dtype=pl.Int64)]).find([pl.Series(wanted, dtype=pl.Int64)])
    assert found.to_list() == [reference.index(key) if key in reference else None for key in wanted]
