"""A Bulk Insert Task's file as people save it gives the clean file's rows, or an error that names the cause."""

from datetime import date
from decimal import Decimal

import pytest

from tests.support.flows_database import SAVED, servers
from tests.support.packages import bulk_insert, file_connection, oledb, package
from tests.support.running import run

CLEAN = "n;day;s\r\n1.25;2024-02-03;é\r\n2;2024-12-31;b\r\n"
ROWS = [(Decimal("1.25"), date(2024, 2, 3), "é"), (Decimal(2), date(2024, 12, 31), "b")]


@pytest.fixture
def insert(database, tmp_path):
    database.execute("CREATE TABLE t (n decimal(9, 2), day date, s nvarchar(9))")

    def insert(text, end="{CR}{LF}"):
        (tmp_path / "in.txt").write_bytes(text.encode("cp1252"))
        task = bulk_insert("Load", "in", "db", "t", FieldTerminator=";", RowTerminator=end, FirstRow=2)
        parts = oledb("db", SAVED), file_connection("in", tmp_path / "in.txt"), task
        return run(package(*parts), servers=servers(database))

    return insert


@pytest.mark.parametrize("end", ["{CR}{LF}", "{CR}"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\r\n", "\r"),
        CLEAN.replace("\r\n", "\n"),
        CLEAN.replace("\r\n", "\r", 1),
        CLEAN.replace("\r\n", "\r", 2),
        CLEAN.replace("\r\n", "\r\r\n"),
        CLEAN + ";;\r\n  \r\n;;",
        CLEAN.rstrip() + "\x1a",
    ],
)
def test_line_ends_and_blank_rows_change_nothing(database, insert, text, end):
    assert insert(text, end).errors == []
    assert database.rows("SELECT * FROM t ORDER BY n") == ROWS


@pytest.mark.parametrize(("end", "written", "inside"), [("{CR}{LF}", "\r\n", "\r"), ("{CR}", "\r", "\n")])
def test_another_line_end_in_a_value_stays(database, insert, end, written, inside):
    text = CLEAN.replace("\r\n", written).replace(";s", f";s{inside}s").replace(";b", f";b{inside}c")
    assert insert(text, end).errors == []
    assert database.rows("SELECT s FROM t ORDER BY n") == [("é",), (f"b{inside}c",)]


@pytest.mark.parametrize(
    ("text", "end", "cause"),
    [
        (CLEAN, "|{LF}", "no row terminator"),
        (CLEAN.replace("\r\n", "\r", 1) + "3;2024-01-01;c\n" * 5, "{LF}", "mixes its line ends"),
        (CLEAN.replace("1.25", "1,250"), "{LF}", 'takes decimals with "."'),
        (CLEAN.replace("2024-12-31", "31/12/2024"), "{LF}", "the locale has the month first"),
    ],
)
def test_what_would_be_misread_is_refused_with_the_cause(database, insert, text, end, cause):
    assert cause in insert(text, end).errors[0]
    assert database.value("SELECT COUNT(*) FROM t") == 0
