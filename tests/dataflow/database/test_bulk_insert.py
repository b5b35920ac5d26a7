from datetime import date
from decimal import Decimal

import pytest

from tests.support.flows_database import SAVED, servers
from tests.support.packages import bulk_insert, file_connection, oledb, package
from tests.support.running import run

COMMAS = {"FieldTerminator": "Comma {,}", "RowTerminator": "{CR}{LF}"}


@pytest.fixture
def insert(database, tmp_path):
    database.execute("CREATE TABLE t (id int IDENTITY, s nvarchar(4) DEFAULT 'none', d decimal(4, 1), day date)")

    def insert(text, encoding="cp1252", **settings):
        (tmp_path / "in.txt").write_bytes(text.encode(encoding))
        parts = (
            oledb("db", SAVED),
            file_connection("in", r"C:\In\in.txt"),
            bulk_insert("Load", "in", "db", "[dbo].[t]", **settings),
        )
        return run(package(*parts), servers=servers(database), paths={r"C:\In": tmp_path})

    return insert


@pytest.mark.parametrize(
    ("end", "encoding", "settings"),
    [
        ("\r\n", "cp1252", {}),
        ("\n", "utf-8-sig", {"CodePage": 65001}),
        ("\r\n", "utf-16", {"DataFileType": "DTSBulkInsert_DataFileType_WideChar"}),
    ],
)
def test_a_file_is_loaded_by_position(database, insert, end, encoding, settings):
    text = end.join(["id,s,d,day", "7,é€,1.25,2024-02-29", "", "8,,,"])
    assert insert(text, encoding, FirstRow=2, **COMMAS, **settings).errors == []
    assert database.rows("SELECT * FROM t ORDER BY id") == [
        (1, "é€", Decimal("1.3"), date(2024, 2, 29)),
        (2, "none", None, None),
    ]


def test_tabs_are_the_default_and_identity_and_nulls_may_be_kept(database, insert):
    assert insert("7\t\t\t\r\n8\t\t\t\r\n", KeepNulls=True, KeepIdentity=True, LastRow=1).errors == []
    assert database.rows("SELECT id, s FROM t") == [(7, None)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("3,a,b,1,", "row 3: it has 5 fields"), ("3,toolong,1,", "row 3: 'toolong' does not fit the column \"s\"")],
)
@pytest.mark.parametrize(("settings", "kept"), [({}, 0), ({"MaximumErrors": 1, "BatchSize": 2}, 3)])
def test_a_bad_row_fails_the_load_unless_errors_are_allowed(database, insert, line, cause, settings, kept):
    ran = insert(f"1,a,1,\n2,a,1,\n{line}\n4,a,1,\n", **COMMAS, **settings)
    assert cause in (ran.warnings if kept else ran.errors)[0]
    assert database.value("SELECT COUNT(*) FROM t") == kept


def test_utf8_is_not_garbled_as_the_default_code_page(insert):
    assert "65001" in insert("1,é,1,\n", "utf-8", **COMMAS).errors[0]


def test_a_format_file_is_refused_by_name(insert):
    assert "format file" in insert("", UseFormatFile=True).errors[0]


def test_an_empty_field_of_a_not_null_column_takes_its_default_or_fails(database, insert):
    database.execute("DROP TABLE t; CREATE TABLE t (id int IDENTITY, a int NOT NULL DEFAULT 7, b int NOT NULL)")
    assert insert(",1,1\n,,2\n,,3\n,4,4\n", **COMMAS).errors == []
    assert "NULL" in insert(",5,5\n,6,\n", **COMMAS).errors[0]
    assert "NULL" in insert(",,7\n", KeepNulls=True, **COMMAS).errors[0]
    assert database.rows("SELECT * FROM t ORDER BY id") == [(1, 1, 1), (2, 7, 2), (3, 7, 3), (4, 4, 4)]
