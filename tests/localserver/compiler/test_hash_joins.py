"""Equalities that no index serves are answered by hash look-ups, which change no result."""

import random
import re
from collections import Counter

import pytest

SOURCES = ("t", "u", "#t", "@t", "v", "(SELECT * FROM t WHERE id > 2)", "(SELECT DISTINCT n, s, d, 1 id FROM u)")
KEYS = (
    ("{}.s", "UPPER({}.s)", "ISNULL({}.s, N'a')", "{}.s COLLATE Latin1_General_BIN2"),
    ("{}.n", "{}.n + 1", "{}.d", "{}.id", "CAST({}.n AS float)"),
)
SHAPES = (
    "SELECT a.id, b.id FROM {} a {join} {} b ON {ab}",
    "SELECT a.id, b.id, c.id FROM {} a {join} {} b ON {ab} {other} {} c ON {bc} WHERE {filter}",
    "SELECT a.id, b.id, c.id FROM {} a {join} ({} b {other} {} c ON {bc}) ON {ab}",
    "SELECT a.id, b.id, c.id FROM {} a, {} b {join} {} c ON {bc} WHERE {ab}",
    "SELECT a.id, (SELECT COUNT(*) FROM {} b {join} {} c ON {bc} WHERE {ab}) FROM {} a",
    "SELECT a.id FROM {} a WHERE NOT EXISTS (SELECT * FROM {} b WHERE {ab})",
    "SELECT a.id, x.id FROM {} a OUTER APPLY (SELECT TOP 2 id FROM {} b WHERE {ab} ORDER BY id) x",
)


def test_results_are_those_of_a_scan(database):
    chance = random.Random(1)
    columns = "(id int, n int, s varchar(5), d decimal(20, 1))"
    for table in ("t", "u", "#t"):
        numbers, texts = ("NULL", 1, 2, 3, 4), ("NULL", "'a'", "'A '", "'b'", "'c-d'")
        rows = (f"({n}, {chance.choice(numbers)}, {chance.choice(texts)}, {chance.choice(numbers)})" for n in range(9))
        database.execute(f"CREATE TABLE {table} {columns} INSERT {table} VALUES {', '.join(rows)}")
    database.execute("CREATE VIEW v AS SELECT id, n * 1 n, LTRIM(s) s, d FROM t")

    def condition(left, right):
        keys = chance.choice(KEYS)
        pair = f"<{chance.choice(keys).format(left)} | {chance.choice(keys).format(right)}>"
        return pair + chance.choice(["", "", f" AND <{right}.n | 2>", f" AND <{left}.n | {right}.d + 0>"])

    for _ in range(250):
        join, other = chance.choices(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"], k=2)
        parts = {"join": join, "other": other, "ab": condition("a", "b"), "bc": condition("b", "c")}
        parts["filter"] = chance.choice(["1 = 1", condition("a", "c")])
        query = chance.choice(SHAPES).format(*chance.choices(SOURCES, k=3), **parts)
        query = f"DECLARE @t TABLE {columns} INSERT @t SELECT * FROM u {query}"
        hashed, scanned = (re.sub(r"<([^|]+)\|([^>]+)>", form, query) for form in (r"\1=\2", r"NOT (\1<>\2)"))
        assert Counter(database.rows(hashed)) == Counter(database.rows(scanned)), hashed


def test_each_run_of_a_statement_sees_the_rows_of_its_own_time(database):
    database.execute("CREATE TABLE t (n int) INSERT t SELECT value FROM GENERATE_SERIES(1, 9)")
    counts = database.results(
        """WHILE (SELECT COUNT(*) FROM t) > 7 BEGIN
               SELECT COUNT(*) FROM t a WHERE EXISTS (SELECT * FROM t b WHERE b.n = a.n + 1)
               DELETE t WHERE n = (SELECT MAX(n) FROM t)
           END"""
    )
    assert counts == [[(8,)], [(7,)]]


def test_a_key_is_not_computed_for_a_row_that_is_ruled_out(database):
    database.execute("CREATE TABLE t (s varchar(5)) INSERT t VALUES ('x'), ('2'), ('7')")
    query = """SELECT value FROM GENERATE_SERIES(1, 9)
               WHERE EXISTS (SELECT * FROM t WHERE s LIKE '[0-9]' AND CAST(s AS int) = value)"""
    assert database.rows(query) == [(2,), (7,)]


@pytest.mark.slow
def test_large_tables_without_indexes_are_matched(database):
    """With a scan for each row, any one of these would outlast the connection's patience."""
    database.execute("SELECT value id, CONCAT('Key ', value) s INTO t FROM GENERATE_SERIES(1, 30000)")
    with database.connect(timeout=120) as connection, connection.cursor() as cursor:
        for statement in (
            "SELECT a.id FROM t a JOIN t b ON TRIM(a.s) = TRIM(b.s)",
            "SELECT a.id FROM t a FULL JOIN (SELECT DISTINCT s FROM t) b ON a.s = b.s",
            "SELECT a.id FROM t a WHERE EXISTS (SELECT * FROM t b WHERE b.s = a.s)",
            "SELECT a.id FROM t a CROSS APPLY (SELECT TOP 1 id FROM t b WHERE b.s = a.s ORDER BY id) x",
            "UPDATE t SET id = (SELECT id FROM t b WHERE b.s = t.s)",
            "MERGE t USING t b ON UPPER(t.s) = UPPER(b.s) WHEN MATCHED THEN UPDATE SET id = b.id;",
            """WITH chain AS (SELECT 1 id UNION ALL SELECT t.id FROM t JOIN chain ON t.id = chain.id + 1)
               SELECT id FROM chain OPTION (MAXRECURSION 0)""",
        ):
            cursor.execute(statement)
            assert (len(cursor.fetchall()) if cursor.description else cursor.rowcount) == 30000, statement
