import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pytest
import xlwt
from openpyxl.styles import Font

from tests.support.flows import REDIRECT
from tests.support.flows_excel import CREATE, PEOPLE, ROWS, excel, load, writing
from tests.support.packages import chain, package, result, sql, variable, variable_id
from tests.support.running import run

CELLS = [["id", "name", "born"], [1, "Zoë", date(2001, 2, 3)], [2, "bob", datetime(1999, 12, 31, 23, 59)]]


def save(path, rows, title="Sheet1"):
    book = openpyxl.Workbook()
    book.active.title = title
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def values(path, sheet):
    return list(openpyxl.load_workbook(path)[sheet].values)


@pytest.fixture
def book(tmp_path):
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    "cells",
    [
        CELLS,
        [[], [], *[[None, *row] for row in CELLS[:2]], [], [None, *CELLS[2]], [None, ""]],
        [[row[2], "extra", row[1], row[0]] for row in CELLS],
        [["ID ", "Name", "Born"], ["1", "Zoë", "2001-02-03"], [" 2 ", "bob", 36525 + 1439 / 1440]],
    ],
    ids=["clean", "blank rows and columns", "another order", "typed as text"],
)
def test_a_sheet_as_it_may_be_typed_gives_the_clean_rows(book, cells):
    assert load(save(book, cells)).rows() == ROWS


def test_an_xls_workbook_is_read_whatever_it_is_called(book):
    old = xlwt.Workbook()
    sheet = old.add_sheet("Sheet1")
    for top, row in enumerate(CELLS):
        for left, cell in enumerate(row):
            sheet.write(top, left, cell, xlwt.easyxf(num_format_str="yyyy-mm-dd" if left == 2 else "General"))
    old.save(book)
    assert load(book).rows() == ROWS


def test_a_cell_that_does_not_fit_is_an_error_row(book):
    save(book, [*CELLS, [], ["n/a", "Cy", None], [4, "#N/A", None], [date(2020, 1, 1), "Ed", None], [6, 7.0, None]])
    assert """Sheet1$, row 5, column "id", value 'n/a'""" in load(book).failure
    redirected = load(book, on_error=REDIRECT)
    assert redirected.rows() == [*ROWS, (6.0, "7", None)]
    assert [row[:2] for row in redirected.rows("bad")] == [(None, "Cy"), (4.0, None), (None, "Ed")]


def test_numbers_keep_the_digits_that_excel_shows(book):
    save(book, [["a", "b", "c"], [0.29, 0.1 + 0.2, time(3, 4)]])
    assert load(book, {"a": "NUMERIC,5,2", "b": "WSTR,9", "c": "DBTIME"}).rows() == [
        (Decimal("0.29"), "0.3", time(3, 4))
    ]


def test_what_cannot_be_read_is_refused_with_the_cause(book):
    assert "read [Sheet1$A3:IV]" in load(save(book, [["People"], [], *CELLS])).failure
    assert load(book, OpenRowset="Sheet1$A3:IV").rows() == ROWS
    assert 'no sheet or range "Sheet1$"; it has Tabelle1$' in load(save(book, CELLS, "Tabelle1")).failure
    book.write_text("id,name\n1,a\n")
    assert "is not a workbook" in load(book).failure


def test_a_stray_value_in_the_far_corner_is_refused_but_formatting_is_not(book):
    saved = openpyxl.load_workbook(save(book, CELLS))
    saved.active["XFD1048576"].font = Font(bold=True)
    saved.save(book)
    assert load(book).rows() == ROWS
    saved.active["XFD1048576"] = "x"
    saved.save(book)
    assert "reaches to XFD1048576" in load(book).failure


def test_an_ole_db_source_reads_a_workbook_too(book):
    assert load(save(book, CELLS), kind="OLEDBSource").rows() == ROWS


def test_columns_and_sheets_have_jet_s_names(book):
    save(book, [["No.", None, "a", "a"], [1, 2, 3, 4]], "Q1 sales")
    assert load(book, dict.fromkeys(["No#", "F2", "a", "a1"], "I4"), OpenRowset="'Q1 sales$'").rows() == [(1, 2, 3, 4)]
    assert load(book, {"F2": "I4"}, header="NO", OpenRowset="Q1 sales$B2:C9").rows() == [(3,)]


@pytest.mark.parametrize(
    "query, expected",
    [
        ("SELECT name AS x FROM [Sheet1$] WHERE name = 'BOB'", ["bob"]),
        ("select top 1 `name` as x from `Sheet1$` order by name;", ["bob"]),
        ('SELECT UCASE(LEFT(name, 1)) & "-" & id AS x FROM [Sheet1$] WHERE born > #1/1/2000#', ["Z-1"]),
        ("SELECT name + '!' AS x FROM [Sheet1$] WHERE name LIKE 'z_Ë%' AND (id IS NOT NULL)", ["Zoë!"]),
        ("SELECT COUNT(*) / 4 AS x FROM [Sheet1$A1:B9]", ["0.5"]),
        ("SELECT b.name AS x FROM [Sheet1$] a INNER JOIN [Sheet1$] b ON a.id + 1 = b.id", ["bob"]),
        ("SELECT name AS x FROM [Sheet1$] WHERE TRIM(name) = 'BOB' AND 'a' = 'A'", ["bob"]),
        ("SELECT name AS x FROM [Sheet1$] ORDER BY name & ''", ["bob", "Zoë"]),
        ("SELECT MIN(TRIM(name)) AS x FROM [Sheet1$] HAVING MAX(name) IN ('zoë')", ["bob"]),
        ("SELECT TOP 1 name AS x FROM [Sheet1$] ORDER BY LEN(name)", ["Zoë", "bob"]),
        ("SELECT TOP 1 LEN(name) AS x FROM [Sheet1$] ORDER BY x", ["3", "3"]),
        ("SELECT TOP 1 name AS x, * FROM [Sheet1$] ORDER BY 2 DESC", ["bob"]),
        ("SELECT TOP 1 name AS x FROM [Sheet1$]", ["Zoë"]),
        ("SELECT IIF(id > ?, YEAR(born), NULL) AS x FROM [Sheet1$]", [None, "1999"]),
    ],
)
def test_queries(book, query, expected):
    mapping = f'"Parameter0:Input",{variable_id("n")};' if "?" in query else ""
    settings = {"AccessMode": 2, "SqlCommand": query, "ParameterMapping": mapping}
    assert load(save(book, CELLS), {"x": "WSTR,20"}, variable("n", 1), **settings).rows() == [(x,) for x in expected]


@pytest.mark.parametrize(
    "query, cause",
    [
        ("SELECT [nmae] AS x FROM [Sheet1$]", "no such column: nmae"),
        ("SELECT FORMAT(born, 'yy') AS x FROM [Sheet1$]", "The function FORMAT"),
        ("SELECT CDBL(name) AS x FROM [Sheet1$]", "cdbl cannot take 'Zoë'"),
    ],
)
def test_queries_that_cannot_run(book, query, cause):
    assert cause in load(save(book, CELLS), {"x": "WSTR,20"}, AccessMode=2, SqlCommand=query).failure


def test_a_table_is_created_filled_counted_dropped_and_created_again(book):
    flow = writing(PEOPLE, ROWS, "Excel Destination")
    count = sql("Count", "book", "SELECT COUNT(*) FROM [Excel_Destination]", result("0", "n"))

    def export(statement):
        return run(package(excel(book), variable("n", 0), chain(sql("Create", "book", statement), flow.task(), count)))

    assert export(CREATE).variables["n"] == 2
    assert "already exists" in export(CREATE).errors[0]
    assert export("CREATE TABLE Other (a Long)").variables["n"] == 4
    assert export(f"DROP TABLE `Excel_Destination`\nGO\n{CREATE}").variables["n"] == 2
    assert values(book, "Excel_Destination") == [tuple(PEOPLE), *ROWS]
    assert values(book, "Other") == [("a",)]
    assert "UPDATE" in export("UPDATE [Other$] SET a = 1").errors[0]


def test_a_template_keeps_all_that_it_had(book):
    template = openpyxl.Workbook()
    template.active.append(["born", "note", "id", "name"])
    template.active["A1"].font = template.active["A2"].font = template.active["A9"].font = Font(bold=True)
    template.create_sheet("Sum")["A1"] = "=SUM(Sheet!C:C)"
    template.save(book)
    assert writing(PEOPLE, ROWS, "Sheet$").run(excel(book)).succeeded
    saved = openpyxl.load_workbook(book)
    assert list(saved["Sheet"].values)[1:3] == [(born, None, id, name) for id, name, born in ROWS]
    assert saved["Sheet"]["A1"].font.b and saved["Sheet"]["A9"].font.b
    assert saved["Sum"]["A1"].value == "=SUM(Sheet!C:C)"


def test_text_stays_text(book):
    texts = [
        (text,) for text in ["=1+1", "+cmd", "007", " <a&b> ", "a\x01\r\nb", "_x0041_", "http://example.com", "😀"]
    ]
    assert writing({"t": "WSTR,50"}, texts, "Sheet1$").run(excel(save(book, [["t"]]))).succeeded
    assert load(book, {"t": "WSTR,50"}).rows() == texts
    assert b"<f>" not in zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml")


def test_what_excel_cannot_hold_is_written_as_text(book):
    columns = {"n": "I8", "d": "DBDATE", "b": "BOOL", "s": "WSTR,9"}
    rows = [(12345678901234567, date(1753, 1, 1), True, "1.5"), (5, date(2020, 1, 2), None, None)]
    assert writing(columns, rows, "Sheet1$", {"s": "R8"}).run(excel(save(book, [list(columns)]))).succeeded
    assert values(book, "Sheet1")[1:] == [
        ("12345678901234567", "1753-01-01", True, 1.5),
        (5, datetime(2020, 1, 2), None, None),
    ]


def test_a_failed_flow_leaves_the_workbook_as_it_was(book):
    before = save(book, [["n"]]).read_bytes()
    flow = writing({"n": "WSTR,9"}, [("1",), ("2",), ("x",)], "Sheet1$", {"n": "R8"})
    assert """Row 3, column "n", value 'x'""" in flow.run(excel(book)).failure
    assert book.read_bytes() == before


def test_writing_xlsb_is_refused_by_name(tmp_path):
    assert "name an .xlsx file" in writing(PEOPLE, ROWS, "Sheet1$").run(excel(tmp_path / "old.xlsb")).failure
