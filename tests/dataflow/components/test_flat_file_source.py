import codecs
from datetime import date, datetime
from decimal import Decimal

import pytest

from ssisdb.dataflow.flatfile import reader
from tests.support.flows import IGNORE, REDIRECT, Flow

PEOPLE = {"id": "I4", "name": "WSTR,10", "born": "DBDATE"}
CLEAN = "id,name,born\r\n1,Zoë,2001-02-03\r\n2,Bob,1999-12-31\r\n"
ROWS = [(1, "Zoë", date(2001, 2, 3)), (2, "Bob", date(1999, 12, 31))]


@pytest.fixture
def load(tmp_path):
    def load(content, columns=PEOPLE, **options):
        (tmp_path / "in.csv").write_bytes(content.encode("cp1252") if isinstance(content, str) else content)
        flow = Flow()
        rows = flow.read_file(r"C:\Data\IN.csv", columns, **options)
        flow.collect(rows)
        flow.collect(rows.errors, "bad")
        return flow.run(paths={r"C:\Data": tmp_path})

    return load


@pytest.mark.parametrize(
    "content, options",
    [
        (CLEAN, {}),
        (CLEAN.replace("\r\n", "\n"), {}),
        (CLEAN.replace("\r\n", "\r"), {}),
        (CLEAN.replace("\r\n", "\r\r\n"), {"row_delimiter": "\n"}),
        (CLEAN.rstrip(), {}),
        (CLEAN + "\x1a", {}),
        (CLEAN + ",,\r\n,,", {}),
        (CLEAN.replace("born\r\n", "born\r\n\r\n"), {"DataRowsToSkip": 1}),
        ("\r\n" + CLEAN.replace("\r\n2", "\r\n\r\n  \r\n2") + "\r\n\r\n", {}),
        (CLEAN.encode("utf-8-sig"), {"CodePage": 65001}),
        (CLEAN.encode("utf-8-sig"), {}),
        (CLEAN.encode("utf-8-sig"), {"Unicode": True}),
        (CLEAN.encode("utf-16"), {}),
        (CLEAN.encode("utf-16"), {"Unicode": True}),
        (codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"), {"Unicode": True}),
        (CLEAN.encode("cp037"), {"CodePage": 37}),
        (CLEAN.replace(",", "|~|"), {"delimiter": "|~|"}),
        (CLEAN.replace("\r\n", "@@") + "\r\n", {"row_delimiter": "@@"}),
        (CLEAN.replace("\r\n", ";\n"), {"row_delimiter": ";\r\n"}),
        ("id,name;born\n1,Zoë;2001-02-03\n2,Bob;1999-12-31", {"delimiters": [",", ";", "\r\n"]}),
        ("People\r\n\r\n" + CLEAN, {"HeaderRowsToSkip": 2}),
        (CLEAN.replace("born\r\n", "born\r\nint,text,date\r\n"), {"DataRowsToSkip": 1}),
        (CLEAN.replace("id,name,born", "ID,Full name,Born"), {}),
        (CLEAN.partition("\n")[2], {"ColumnNamesInFirstDataRow": False}),
        ('"id","name","born"\n"1","Zoë","2/3/2001"\n2,Bob,"12/31/1999"\n', {"qualifier": '"'}),
        ("id name born\n1  Zoë  2001-02-03\n\n2  Bob  1999-12-31", {"Format": "RaggedRight", "widths": [3, 3, 0]}),
    ],
)
def test_a_file_as_it_may_be_saved_gives_the_clean_rows(load, content, options):
    result = load(content, **options)
    assert (result.rows(), result.warnings) == (ROWS, [])


@pytest.mark.parametrize(
    "content, options, cause",
    [
        (CLEAN.replace(",", ";"), {}, "separated by semicolons"),
        ("sep=,\r\n" + CLEAN, {}, "HeaderRowsToSkip"),
        ("People\r\n" + CLEAN, {}, "Remove the title"),
        ("People,,\r\n,,\r\n" + CLEAN, {}, "Remove the title"),
        (CLEAN.replace("\r\n", ",\r\n"), {}, "a delimiter too many"),
        (CLEAN.replace("born", "born,town"), {}, "4 fields"),
        (CLEAN.replace("name,born", "born,name"), {}, "another order"),
        (CLEAN.replace("id,name,born", '"id","name","born"'), {}, "Set TextQualifier"),
        (CLEAN.encode(), {}, "Set CodePage to 65001"),
        (CLEAN, {"CodePage": 65001}, "not in UTF-8"),
        (CLEAN.partition("\n")[2], {}, "holds values, and would be skipped"),
        (CLEAN.partition("\n")[2].replace(",", "\t"), {"ColumnNamesInFirstDataRow": False}, "separated by tabs"),
        (codecs.BOM_UTF8 + CLEAN.encode("cp1252"), {}, "as its byte-order mark says"),
        (CLEAN.encode("utf-16-le"), {}, "UTF-16"),
        (CLEAN, {"Unicode": True}, "not UTF-16"),
        (CLEAN.replace("Zoë", '"Zoë'), {"qualifier": '"'}, 'data row 1, column "id": a text qualifier is not closed'),
        (
            "id nam born\n1  Al  2001\n2  Bo  2002\n",
            {"Format": "FixedWidth", "widths": [3, 4, 4]},
            "do not match the lines",
        ),
    ],
)
def test_a_file_that_is_not_as_described_is_refused_with_the_cause(load, content, options, cause):
    assert cause in load(content, **options).failure


def test_dates_and_numbers_of_another_locale_are_refused_with_the_cause(load):
    assert "month first" in load("d\n02/01/2024\n25/03/2024\n", {"d": "DBDATE"}).failure
    assert "decimal" in load("n;m\n1,5;2\n", {"n": "R8", "m": "R8"}, delimiter=";").failure


def test_columns_of_one_type_keep_their_own_errors(load):
    result = load("a,b,c\n1,2,3\n4,x,6\n7,,y\n", dict.fromkeys("abc", "I4"), each={"on_error": IGNORE})
    assert result.rows() == [(1, 2, 3), (4, None, 6), (7, 0, None)]
    assert 'data row 2, column "b"' in load("a,b,c\n1,2,3\n4,x,6\nz,,y\n", dict.fromkeys("abc", "I4")).failure


@pytest.mark.parametrize("content, options", [("", {}), ("\r\n", {}), ("Title", {"HeaderRowsToSkip": 1})])
def test_a_file_that_ends_before_its_header_is_warned_of(load, content, options):
    result = load(content, **options)
    assert result.rows() == [] and "the file is empty" in result.warnings[0]


def test_a_header_without_any_of_the_names_is_warned_of(load):
    result = load(CLEAN.replace("id,name,born", "Nr,Vorname,Geburt"))
    assert result.rows() == ROWS and "'Nr', 'Vorname'" in result.warnings[0]


def test_a_failure_names_the_component_file_row_column_and_value(load):
    result = load(CLEAN + "3x,Cy,2000-01-01\r\n")
    assert result.errors[0] == (
        r"""Read: C:\Data\IN.csv, data row 3, column "id", value '3x': it cannot be converted to DT_I4."""
    )
    assert [event.code for event in result.events if event.name == "OnError"][1:] == [0xC0209029, 0xC0047038]


BAD = CLEAN + "x,much too long,2000-01-01\r\n4,much too long,2000-01-01\n9999999999,Di,2000-01-01"


def test_bad_rows_are_redirected_whole_for_their_first_bad_column(load):
    result = load(BAD, each={"on_error": REDIRECT, "on_truncation": REDIRECT})
    assert result.rows() == ROWS
    texts, codes, columns = zip(*result.rows("bad"), strict=True)
    assert "".join(texts) == BAD.removeprefix(CLEAN)
    assert codes == (-1071607676, -1071607675, -1071607673)
    assert 0 != columns[0] == columns[2] != columns[1]


def test_ignored_errors_are_null_and_ignored_truncations_are_cut(load):
    rows = load(BAD, each={"on_error": IGNORE, "on_truncation": IGNORE}).rows()
    assert [row[:2] for row in rows[2:]] == [(None, "much too l"), (4, "much too l"), (None, "Di")]


def test_an_unclosed_qualifier_costs_only_its_own_row(load):
    content = CLEAN.replace("1,Zoë", '0,"Al,2000-01-01\r\n1,"Zoë"')
    result = load(content, qualifier='"', each={"on_error": REDIRECT})
    assert (result.rows(), result.rows("bad")[0][0]) == (ROWS, '0,"Al,2000-01-01\r\n')


@pytest.mark.parametrize(
    "retain, empty", [(True, (None,) * 5), (False, (0, "", datetime(1753, 1, 1), False, Decimal(0)))]
)
def test_empty_fields_and_short_rows(load, retain, empty):
    columns = {"a": "I4", "b": "STR,5,1252", "c": "DBTIMESTAMP", "d": "BOOL", "e": "CY"}
    result = load('a,b,c,d,e\n,,"",,\n"","","","",""\n7,x', columns, retain_nulls=retain, qualifier='"')
    assert result.rows() == [empty, empty, (7, "x", None, None, None)]


def test_bytes_are_hexadecimal_and_an_image_is_the_field_itself(load):
    rows = load("a,b\n0x01FF,é\nab,\n", {"a": "BYTES,2", "b": "IMAGE"}).rows()
    assert rows == [(b"\1\xff", b"\xe9"), (b"\xab", b"")]


def test_surplus_fields_stay_in_the_last_column(load):
    assert load("a,b\n1,2,3\n4,5\n", {"a": "I4", "b": "WSTR,9"}).rows() == [(1, "2,3"), (4, "5")]


def test_without_the_check_for_row_delimiters_a_field_runs_on(load):
    result = load("a,b\nx\ny,1\n", {"a": "WSTR,9", "b": "I4"}, AlwaysCheckForRowDelimiters=False)
    assert result.rows() == [("x\ny", 1)]


def test_numbers_and_dates_are_read_in_the_component_s_locale(tmp_path):
    (tmp_path / "in.csv").write_text("n;d\n1.234,5;03.02.2001\n")
    flow = Flow()
    rows = flow.read_file(tmp_path / "in.csv", {"n": "NUMERIC,9,2", "d": "DBDATE"}, delimiter=";")
    rows.component.set(localeId=1031)
    flow.collect(rows)
    assert flow.run().rows() == [(Decimal("1234.50"), date(2001, 2, 3))]


def test_an_unknown_locale_is_refused_before_any_file_is_opened(tmp_path):
    flow = Flow()
    rows = flow.read_file(tmp_path / "absent.csv", {"n": "R8"})
    rows.component.set(localeId=1234)
    assert "locale 1234 are not supported" in flow.run().failure


def test_fixed_widths_keep_padding_and_an_incomplete_last_row(load):
    result = load("a b  1 é  22x", {"a": "I4", "b": "WSTR,3"}, Format="FixedWidth", widths=[2, 3])
    assert result.rows() == [(1, "é  "), (22, "x")]


def test_the_file_name_column_holds_the_package_s_own_path(tmp_path):
    (tmp_path / "in.csv").write_text("a\n1\n")
    flow = Flow()
    rows = flow.read_file(r"C:\Data\in.csv", {"a": "I4"})
    rows.component.set(FileNameColumnName="file")
    rows.column("file", "WSTR,260")
    flow.collect(rows)
    assert flow.run(paths={r"C:\Data": tmp_path}).rows() == [(1, r"C:\Data\in.csv")]


@pytest.mark.parametrize("content", ["", "id,name,born", "id,name,born\r\n\r\n"])
def test_a_file_without_data_has_no_rows(load, content):
    assert load(content).rows() == []


def test_a_row_beyond_the_limit_is_refused(load):
    assert "longer than 64 MB" in load(b"a\n" + b"x" * (reader.MAX_ROW_BYTES * 5 // 4), {"a": "NTEXT"}).failure
