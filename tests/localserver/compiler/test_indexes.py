"""A look-up by key reads only its row. A scan would also reach the row that divides by zero."""

import pytds
import pytest

from tests.support.server import Database

KEYS = {
    "int": ("1", "2", "'2'"),
    "varchar(9)": ("'a'", "'Co-op'", "N'CO-OP  '"),
    "nvarchar(9)": ("N'a'", "N'Éa'", "'éA'"),
    "decimal(20, 2)": ("1", "2.5", "2.5"),
    "datetime": ("'20240101'", "'20240102'", "CAST('20240102' AS date)"),
    "varbinary(9)": ("0x01", "0x0200", "0x02"),
    "uniqueidentifier": ("0x01", "0x02", "'00000002-0000-0000-0000-000000000000'"),
}


@pytest.fixture(scope="module")
def keyed(server):
    with Database(server) as database:
        yield database


@pytest.mark.parametrize("key", KEYS)
def test_a_look_up_by_key_uses_its_index(keyed, key):
    other, wanted, sought = KEYS[key]
    keyed.execute(f"DROP TABLE IF EXISTS t CREATE TABLE t (k {key}, n int) INSERT t VALUES ({other}, 0), ({wanted}, 1)")
    query = f"SELECT n FROM t WHERE CASE WHEN 1 / n = 1 THEN 1 END = 1 AND k = {sought}"
    with pytest.raises(pytds.DatabaseError, match="Divide by zero"):
        keyed.rows(query)
    keyed.execute("CREATE INDEX i ON t (k)")
    assert keyed.rows(query) == [(1,)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT TOP (2) id FROM v WHERE status = 7 AND ratio = 1 ORDER BY id DESC", [9, 7]),
        ("SELECT id FROM v WHERE status = 7 AND ratio = 1 ORDER BY id DESC OFFSET 1 ROW FETCH NEXT 1 ROW ONLY", [7]),
        ("SELECT TOP (1) id FROM v WHERE id < 9 AND status = 7 AND ratio = 1 ORDER BY id DESC", [7]),
        ("SELECT MAX(id) FROM v WHERE status = 7 AND ratio = 1", [9]),
        ("SELECT MAX(id) FROM v WHERE ratio = 1", [10]),
    ],
)
def test_the_first_rows_of_a_view_are_read_in_its_keys_order(database, query, expected):
    database.execute(
        """CREATE TABLE a (id int PRIMARY KEY) CREATE TABLE b (id int PRIMARY KEY, status int, n int)
           INSERT a SELECT value FROM GENERATE_SERIES(1, 10) INSERT b SELECT id, 6 + id % 2, SIGN(id - 1) FROM a"""
    )
    database.execute("CREATE VIEW v AS SELECT a.id, b.status, 1 / b.n ratio FROM a JOIN b ON b.id = a.id")
    assert database.column(query) == expected
