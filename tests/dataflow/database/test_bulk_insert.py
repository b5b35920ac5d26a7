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


QUOTED_FORMAT = r"""14.0
4
1 SQLCHAR 0 0 "\"" 0 quote ""
2 SQLCHAR 0 9 "\"," 2 s SQL_Latin1_General_CP1_CI_AS
3 SQLCHAR 0 2 "" 0 filler ""
4 SQLCHAR 0 9 "\r\n" 3 d ""
"""
WIDE_FORMAT = r"""<?xml version="1.0"?>
<BCPFORMAT xmlns="http://schemas.microsoft.com/sqlserver/2004/bulkload/format"
           xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <RECORD>
    <FIELD ID="1" xsi:type="NCharFixed" LENGTH="6"/>
    <FIELD ID="2" xsi:type="NCharTerm" TERMINATOR=";\0"/>
    <FIELD ID="3" xsi:type="NCharTerm" TERMINATOR="\r\0\n\0"/>
  </RECORD>
  <ROW><COLUMN SOURCE="2" NAME="id"/><COLUMN SOURCE="3" NAME="s"/><COLUMN SOURCE="1" NAME="d"/></ROW>
</BCPFORMAT>"""
WITH_FORMAT = {"UseFormatFile": True, "FormatFile": r"C:\In\t.fmt"}


@pytest.mark.parametrize(
    ("format", "text", "encoding"),
    [(QUOTED_FORMAT, '"é,b",xx1.5\r\n', "cp1252"), (WIDE_FORMAT, "1.59;é,b\r\n", "utf-16")],
)
def test_a_format_file_gives_the_fields_and_their_columns(database, insert, tmp_path, format, text, encoding):
    (tmp_path / "t.fmt").write_text(format)
    assert insert(text, encoding, **WITH_FORMAT).errors == []
    assert "row 2: it lacks a field" in insert(text + "short", encoding, **WITH_FORMAT).errors[0]
    assert database.rows("SELECT * FROM t") == [(1, "é,b", Decimal("1.5"), None)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("3 SQLCHAR", "3 SQLINT"), "SQLINT is not supported"),
        (("3 SQLCHAR 0", "3 SQLCHAR 2"), "length prefix is not supported"),
        ((" 3 d", " 9 d"), "the table has 4"),
        (("0 filler", "filler"), "line 5"),
        (("\n4\n", "\n5\n"), "describes 4 fields"),
    ],
)
def test_a_format_file_that_cannot_be_followed_is_refused(insert, tmp_path, change, cause):
    (tmp_path / "t.fmt").write_text(QUOTED_FORMAT.replace(*change))
    assert cause in insert("", **WITH_FORMAT).errors[0]


def test_an_empty_field_of_a_not_null_column_takes_its_default_or_fails(database, insert):
    database.execute("DROP TABLE t; CREATE TABLE t (id int IDENTITY, a int NOT NULL DEFAULT 7, b int NOT NULL)")
    assert insert(",1,1\n,,2\n,,3\n,4,4\n", **COMMAS).errors == []
    assert "NULL" in insert(",5,5\n,6,\n", **COMMAS).errors[0].upper()
    assert "NULL" in insert(",,7\n", KeepNulls=True, **COMMAS).errors[0]
    assert database.rows("SELECT * FROM t ORDER BY id") == [(1, 1, 1), (2, 7, 2), (3, 7, 3), (4, 4, 4)]
