"""What is written to an .xls workbook, as two other readers see it: calamine (through the Excel Source) and xlrd."""

from datetime import date, datetime

import pytest
import xlrd
import xlwt

from ssisdb.connections.xls_records import MAX_RECORD_BYTES, Type, read_records
from tests.support.flows_excel import CREATE, PEOPLE, ROWS, excel, load, writing
from tests.support.packages import chain, package, sql
from tests.support.running import run


@pytest.fixture
def book(tmp_path):
    return tmp_path / "book.xls"


def template(path, header, *, from_1904=False):
    new = xlwt.Workbook()
    new.dates_1904 = from_1904
    sheet, bold = new.add_sheet("Sheet1"), xlwt.easyxf("font: bold on")
    for position, name in enumerate(header):
        sheet.write(0, position, name, bold)
    sheet.write(1, 0, None, bold)
    new.add_sheet("Sum").write(0, 0, xlwt.Formula("SUM(Sheet1!C1:C9)"))
    new.save(path)
    return path


def values(path, sheet):
    opened = xlrd.open_workbook(path)
    return [
        tuple(
            xlrd.xldate_as_datetime(c.value, opened.datemode) if c.ctype == xlrd.XL_CELL_DATE else c.value for c in row
        )
        for row in opened.sheet_by_name(sheet).get_rows()
    ]


def test_a_table_is_created_filled_dropped_and_created_again(book):
    flow = writing(PEOPLE, ROWS, "Excel Destination")

    def export(statement):
        return run(package(excel(book), flow.parts, chain(sql("Create", "book", statement), flow.task())))

    def extent(name):
        sheet, *cells = xlrd.open_workbook(book).name_map[name][0].area2d(clipped=False)
        return sheet.name, *cells

    assert export(CREATE).succeeded
    assert "already exists" in export(CREATE).errors[0]
    assert export("CREATE TABLE Größe (a Long)").succeeded
    assert load(book, OpenRowset="Excel_Destination").rows() == ROWS * 2
    assert (extent("excel_destination"), extent("größe")) == (("Excel_Destination", 0, 5, 0, 3), ("Größe", 0, 1, 0, 1))
    assert export(f"DROP TABLE `Excel_Destination`\nGO\n{CREATE}").succeeded
    assert (values(book, "Excel_Destination"), values(book, "Größe")) == ([tuple(PEOPLE), *ROWS], [("a",)])
    assert extent("excel_destination") == ("Excel_Destination", 0, 3, 0, 3)


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_template_keeps_its_formats_and_formulas(book, from_1904):
    _, before = read_records(template(book, ["born", "note", "id", "name"], from_1904=from_1904), whole=True)
    assert writing(PEOPLE, ROWS, "Sheet1$").run(excel(book)).succeeded
    assert values(book, "Sheet1")[1:] == [(born, "", id, name) for id, name, born in ROWS]
    assert load(book).rows() == ROWS
    saved = xlrd.open_workbook(book, formatting_info=True)
    assert saved.font_list[saved.xf_list[saved.sheet_by_index(0).cell_xf_index(0, 0)].font_index].bold
    assert read_records(book, whole=True)[1][1] == before[1]


def test_text_of_any_length_stays_text(book):
    texts = [("=1+1",), ("007",), ("😀" * 9000,), ("x" + "😀" * 9000,), *((f"é{n}" * 40,) for n in range(99))]
    flow = writing({"t": "NTEXT"}, texts, "Sheet1$")
    template(book, ["t"])
    assert flow.run(excel(book)).succeeded and flow.run(excel(book)).succeeded
    assert values(book, "Sheet1")[1:] == load(book, {"t": "NTEXT"}).rows() == texts * 2
    own, [sheet, _] = read_records(book, whole=True)
    assert max(len(data) for _, data in own) <= MAX_RECORD_BYTES
    assert Type.FORMULA not in {type for type, _ in sheet}


def test_what_excel_cannot_hold_is_written_as_text(book):
    columns = {"n": "I8", "d": "DBDATE", "b": "BOOL"}
    rows = [(12345678901234567, date(1753, 1, 1), True), (5, date(2020, 1, 2), None)]
    assert writing(columns, rows, "Sheet1$").run(excel(template(book, columns))).succeeded
    assert values(book, "Sheet1")[1:] == [("12345678901234567", "1753-01-01", True), (5, datetime(2020, 1, 2), "")]


def test_what_does_not_fit_or_would_be_lost_leaves_the_workbook_as_it_was(book):
    before = template(book, ["n"]).read_bytes()
    flow = writing({"n": "I4"}, [(1,)] * 65_536, "Sheet1$")
    flow.element.attrib.pop("defaultBufferMaxRows")
    assert "holds 65,536 rows" in flow.run(excel(book)).failure
    wide = f"CREATE TABLE Wide ({', '.join(f'c{n} Long' for n in range(257))})"
    for statement, cause in ((wide, "has 256 columns"), ("DROP TABLE [Sum$]", "hold formulas")):
        assert cause in run(package(excel(book), sql("Change", "book", statement))).errors[0]
    assert book.read_bytes() == before
