"""Strings are matched by their keys, which changes no result."""

import random
import re
from collections import Counter

import pytest

from tests.support.server import Database

SPELLINGS = ("Co-op {}", "CO-OP {}  ", "coop {}", "Straße {}", "STRASSE {}", "é{}", "É{}", "e{}")
TABLES = ("heap", "indexed", "keyed", "paired", "#heap", "#keyed", "narrow")
DERIVED = (
    "(SELECT s, MIN(id) id, COUNT(*) n FROM heap GROUP BY s)",
    "(SELECT DISTINCT s, n, n id FROM indexed)",
    "(SELECT s, n, n id FROM heap UNION SELECT s, n, n FROM paired)",
    "(SELECT n, s, id FROM keyed WHERE id > 5)",
    "(SELECT 1 n, s, id + 1 id FROM heap)",
    "(SELECT * FROM heap WHERE n <> 1)",
    "(SELECT id, n, s FROM paired)",
    "(SELECT id, n, UPPER(s) s FROM #keyed)",
    "(SELECT id, n, s COLLATE DATABASE_DEFAULT s FROM indexed WHERE id IN (SELECT id FROM keyed WHERE n = 1))",
    "(SELECT TOP 50 * FROM keyed ORDER BY id)",
    "(SELECT s, id, ROW_NUMBER() OVER (ORDER BY id) % 3 n FROM keyed)",
)
SHAPES = (
    "SELECT a.id, b.id FROM {} a {join} {} b ON {ab}",
    "SELECT a.id, b.id FROM {} a {join} {} b ON {ab} WHERE b.id IS NULL OR b.n = 1",
    "SELECT a.id, b.id, c.id FROM {} a {join} {} b ON {ab} {other} {} c ON {bc} WHERE a.n = 1",
    "SELECT a.id, b.id, c.id FROM {} a {join} ({} b {other} {} c ON {bc}) ON {ab} WHERE a.n = 1",
    "SELECT a.id, b.id FROM {} a, {} b WHERE {ab}",
    "SELECT a.id, (SELECT COUNT(*) FROM {} b WHERE {ab}) FROM {} a",
    "SELECT a.id, (SELECT TOP 1 n FROM narrow ORDER BY id) FROM {} a WHERE NOT EXISTS (SELECT * FROM {} b WHERE {ab})",
    "SELECT a.id, x.id FROM {} a OUTER APPLY (SELECT TOP 2 id FROM {} b WHERE {ab} ORDER BY id) x",
)


@pytest.fixture(scope="module")
def texts(server):
    """Each table is long enough for a join to go on from searching an index to hashing."""
    database, chance = Database(server), random.Random(1)
    for table in TABLES:
        type = "varchar" if table == "narrow" else "nvarchar"
        database.execute(f"CREATE TABLE {table} (id int, s {type}(20), n int)")
        numbers = range(120) if "keyed" in table or table == "paired" else [chance.randrange(30) for _ in range(120)]
        rows = (f"({id}, N'{chance.choice(SPELLINGS).format(n)}', {id % 3})" for id, n in enumerate(numbers))
        database.execute(f"INSERT {table} VALUES (-1, NULL, 1), {', '.join(rows)}")
    database.execute(
        """CREATE INDEX i ON indexed (s) CREATE UNIQUE INDEX i ON keyed (s) CREATE UNIQUE INDEX i ON #keyed (s)
           CREATE UNIQUE INDEX i ON paired (s, n)"""
    )
    yield database
    database.connection.close()


def test_joins_give_the_rows_of_a_scan(texts):
    chance = random.Random(2)

    def condition(left, right):
        own = chance.choice(["{}.s"] * 5 + ["UPPER({}.s)", "{}.s COLLATE Latin1_General_CI_AI"]).format(left)
        more = ["", "", f" AND [{right}.n | 2]", f" AND [{left}.n | {right}.n]", f" AND {left}.id < {right}.id"]
        sides = chance.sample([own, f"{right}.s"], 2) if left == "a" else [f"{left}.s", f"{right}.s"]
        return f"[{' | '.join(sides)}]{chance.choice(more)}"

    found = 0
    for _ in range(250):
        join, other = chance.choices(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"], [4, 4, 1, 1], k=2)
        parts = {"join": join, "other": other, "ab": condition("a", "b"), "bc": condition("b", "c")}
        query = chance.choice(SHAPES).format(*chance.choices(TABLES + DERIVED, k=3), **parts)
        keyed, scanned = (re.sub(r"\[([^|]+)\|([^]]+)]", form, query) for form in (r"\1=\2", r"NOT (\1<>\2)"))
        rows = texts.rows(keyed)
        assert Counter(rows) == Counter(texts.rows(scanned)), keyed
        found += bool(rows)
    assert found > 200


def test_each_run_of_a_join_sees_the_rows_of_its_own_time(database):
    counts = database.results(
        """SELECT CONCAT('k', value) s INTO t FROM GENERATE_SERIES(1, 9)
           WHILE (SELECT COUNT(*) FROM t) < 11 BEGIN
               SELECT COUNT(*) FROM t a JOIN t b ON a.s = b.s
               INSERT t VALUES ('K9')
           END"""
    )
    assert counts == [[(9,)], [(12,)]]


@pytest.mark.parametrize("keyed", ["k", "(SELECT s FROM k WHERE s <> 'x')"])
@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN", "FULL JOIN"])
def test_a_key_is_not_unique_under_a_looser_collation(database, join, keyed):
    database.execute("CREATE TABLE k (s nvarchar(5) PRIMARY KEY) INSERT k VALUES ('e'), (N'é') SELECT N'E' s INTO t")
    assert database.value(f"SELECT COUNT(*) FROM t {join} {keyed} b ON t.s COLLATE Latin1_General_CI_AI = b.s") == 2


def test_a_group_that_joins_nothing_is_not_worked_out(database):
    database.execute("CREATE TABLE t (s varchar(5), n int) INSERT t VALUES ('a', 0), ('b', 2)")
    groups = "SELECT s, 6 / SUM(n) share FROM t GROUP BY s"
    assert database.rows(f"SELECT share FROM t JOIN ({groups}) g ON g.s = t.s WHERE n = 2") == [(3,)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT DISTINCT s FROM l ORDER BY s DESC", ["ß", "é", "e", "a", None]),
        ("SELECT DISTINCT TOP 2 s FROM l ORDER BY 1", [None, "a"]),
        ("SELECT DISTINCT COUNT(*) OVER (PARTITION BY s), s FROM l WHERE s = 'a'", [2]),
        ("SELECT COUNT(DISTINCT s) FROM l", [4]),
        ("SELECT s FROM l UNION SELECT s FROM r ORDER BY s", [None, "a", "b", "e", "é", "ß"]),
        ("SELECT s FROM l EXCEPT SELECT s FROM r ORDER BY s", ["a", "e"]),
        ("SELECT s FROM l EXCEPT SELECT s FROM r EXCEPT SELECT N'A' ORDER BY s", ["e"]),
        ("SELECT s FROM l INTERSECT SELECT s FROM r ORDER BY s", [None, "é", "ß"]),
        ("SELECT s FROM r INTERSECT SELECT s FROM l INTERSECT SELECT N'é'", ["É "]),
        ("SELECT s FROM l WHERE s IN (SELECT s FROM r) ORDER BY s", ["é", "ß"]),
        ("SELECT s FROM l WHERE s NOT IN (SELECT s FROM r)", []),
        ("SELECT s FROM l WHERE s NOT IN ('A', 'SS') ORDER BY s", ["e", "é"]),
        ("SELECT s FROM l WHERE s COLLATE Latin1_General_CS_AI IN ('A', 'e') ORDER BY s", ["A ", "e", "é"]),
    ],
)
def test_strings_that_compare_equal_count_as_one(texts, query, expected):
    tables = """WITH l AS (SELECT * FROM (VALUES (N'a'), ('A '), ('é'), ('e'), ('ß'), (NULL), (NULL)) v (s)),
                r AS (SELECT * FROM (VALUES (N'É '), ('b'), ('SS'), ('SS'), (NULL)) v (s))"""
    assert [row[0] for row in texts.rows(f"{tables} {query}")] == expected


def test_a_filter_reaches_the_rows_beneath_distinct_ones(database):
    database.execute("CREATE TABLE t (s varchar(5), n int PRIMARY KEY) INSERT t VALUES ('a', 0), ('b', 2)")
    tables = "WITH d AS (SELECT DISTINCT s, n, 6 / n x FROM t), e AS (SELECT * FROM d)"
    assert database.rows(f"{tables} SELECT x FROM e WHERE n = 2") == [(3,)]
