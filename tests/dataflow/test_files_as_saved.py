"""Data files as people save them give the clean file's rows, or an error that names the cause."""

import codecs
import io
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from ssisdb.dataflow.flatfile.decoding import utf8_blocks
from tests.support.flows import Flow
from tests.support.packages import connection

TEXTS = {"id": "WSTR,20", "name": "WSTR,20", "town": "WSTR,20"}
LINES = "1,Zoë,Köln\r\n2,Bob,Oslo\r\n"
ROWS = [("1", "Zoë", "Köln"), ("2", "Bob", "Oslo")]
NO_HEADER = {"ColumnNamesInFirstDataRow": False}
RAGGED = {"Format": "RaggedRight", "widths": [3, 5, 0]}
FIXED = {"Format": "FixedWidth", "widths": [3, 5, 6]}
PADDED = "1  Zoë  Köln\r\n2  Bob  Oslo\r\n"


@pytest.fixture
def load(tmp_path):
    def load(content, columns=TEXTS, parameters=None, **options):
        (tmp_path / "in.txt").write_bytes(content.encode("cp1252") if isinstance(content, str) else content)
        flow = Flow()
        flow.collect(flow.read_file(tmp_path / "in.txt", columns, **options))
        return flow.run(parameters=parameters or {})

    return load


@pytest.mark.parametrize(
    "content",
    [
        LINES.rstrip() + "\x1a",
        LINES + "\x1a\r\n",
        LINES.rstrip() + "\x1a" * 3,
        b"".join((line + "\x1a").encode("utf-8-sig") for line in LINES.splitlines(keepends=True)),
        b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(keepends=True)),
        b"".join(line.encode("utf-16") for line in LINES.splitlines(keepends=True)),
    ],
)
def test_joined_files_leave_no_mark_in_a_value(load, content):
    assert load(content, **NO_HEADER).rows() == ROWS


@pytest.mark.parametrize("size", range(4, 16))
def test_marks_go_and_the_same_characters_in_values_stay_wherever_a_block_ends(size):
    data = "a\x1a\r\n\ufeffé\ufeff\r\n\ufeffc\x1a\r\n".encode()
    assert b"".join(utf8_blocks(io.BytesIO(data), 65001, size)).decode() == "a\x1a\r\né\ufeff\r\nc"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (LINES.encode("cp1252") + codecs.BOM_UTF8 + LINES.encode(), NO_HEADER, "A UTF-8 file has been joined"),
        ("1;Zoë;1,5\r\n2;Bob;2\r\n", NO_HEADER, "separated by semicolons"),
        ('"1,Zoë,Köln"\r\n"2,Bob,Oslo"\r\n', NO_HEADER | {"qualifier": '"'}, "wholly inside text qualifiers"),
        (PADDED, RAGGED, "holds values, and would be skipped"),
        ("id name town1  Zoë  Köln2  Bob  Oslo", RAGGED, "runs on into the rows"),
        ("1  Zoe  50667\r\n2  Bob  SW1A 1AA\r\n", RAGGED, "holds values, and would be skipped"),
        ("1  Zoe  Koln  \r2  Bob  Oslo  ", FIXED | NO_HEADER, "do not match the lines"),
        (PADDED, FIXED, "holds values, and would be skipped"),
        (PADDED.replace("\n", ""), FIXED | NO_HEADER, "do not match the lines"),
        ((PADDED * 2).encode(), RAGGED | NO_HEADER | {"CodePage": 65001}, "padded by characters"),
    ],
)
def test_text_columns_do_not_hide_a_file_that_is_not_as_described(load, content, options, cause):
    assert cause in load(content, **options).failure


@pytest.mark.parametrize(
    ("content", "options", "names"),
    [
        ("HDR20240131\r\n" + PADDED, RAGGED, ["Zoë  ", "Bob  "]),
        ("1  Zoë  Köln\r\n\x1aX Bob  Oslo\r\n", RAGGED | NO_HEADER, ["Zoë  ", "Bob  "]),
        ("id name town of residence\r\n", RAGGED, []),
        ("1  Zo\re Koln  2  Bob  Oslo  ", FIXED | NO_HEADER, ["Zo\re ", "Bob  "]),
    ],
)
def test_a_good_padded_file_is_not_taken_for_a_bad_one(load, content, options, names):
    assert [name for _, name, _ in load(content, **options).rows()] == names


def test_utf8_that_is_padded_by_bytes_is_read(load):
    content = ("1  Zoë Köln\r\n2  Bob  Oslo\r\n" * 2).encode()
    rows = load(content, **RAGGED, **NO_HEADER, CodePage=65001).rows()
    assert rows == [("1  ", "Zoë ", "Köln"), ("2  ", "Bob  ", "Oslo")] * 2


@pytest.mark.parametrize(
    ("content", "options"), [(PADDED.replace("\n2", "\n \t\r\n2") + "  ", RAGGED), (PADDED + "  ", FIXED)]
)
def test_a_few_blanks_are_no_padded_row(load, content, options):
    assert [tuple(map(str.strip, row)) for row in load(content, **options, **NO_HEADER).rows()] == ROWS


def test_a_locale_that_is_set_on_the_connection_for_the_run_is_used(load):
    columns, german = {"d": "DBDATE", "n": "NUMERIC,9,3"}, {"CM.Read file.LocaleID": "1031"}
    rows = load("d;n\n03.02.2001;1,250\n", columns, german, delimiter=";").rows()
    assert rows == [(date(2001, 2, 3), Decimal("1.250"))]


def test_that_locale_wins_in_a_destination_too_even_if_it_is_the_saved_one(tmp_path):
    flow = Flow()
    flow.write_file(flow.rows({"n": "R8"}, [(1.25,)]), tmp_path / "out.txt", qualifier='"', LocaleID=1031)
    assert flow.run(parameters={"CM.Write file.LocaleID": "1031"}).succeeded
    assert "1,25" in (tmp_path / "out.txt").read_text()


@pytest.mark.parametrize("rows", [1, 1000])
def test_a_decimal_comma_after_a_zero_is_no_separator_of_thousands(load, rows):
    assert "writes decimals with" in load("n;m\n" + "0,125;1\n" * rows, {"n": "R8", "m": "R8"}, delimiter=";").failure


def test_a_row_of_a_sheet_that_was_cleared_with_spaces_is_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in [[" "], ["n", "s"], [0, None], [" ", "\xa0"], [None, "b"]]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    flow = Flow()
    output = flow.component("ExcelSource", connection="book", OpenRowset="Sheet$").output()
    output.column("n", "R8", external=True)
    output.column("s", "WSTR,9", external=True)
    flow.collect(output)
    saved = f"Provider=Microsoft.ACE.OLEDB.12.0;Data Source={tmp_path / 'in.xlsx'}"
    assert flow.run(connection("book", "EXCEL", saved)).rows() == [(0, None), (None, "b")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<a>\n<p><name>Zo&euml;</name></p></a>", "line 2: Entity 'euml' not defined"),
        (b'<!DOCTYPE a SYSTEM "a.dtd"><a><p><name>Zo&euml;</name></p></a>', "Entity 'euml' not defined"),
        (b'<!DOCTYPE a SYSTEM "a.dtd"><a><p name="Zo&euml;"/></a>', "Entity 'euml' not defined"),
        (b'<?xml version="1.0" encoding="utf-16"?><a><p name="Bob"/></a>', "declares UTF-16, but was not saved so"),
        ('<a><p name="Zoë"/></a>'.encode("cp1252"), "not in the encoding that it declares"),
    ],
)
def test_xml_whose_letters_cannot_be_read_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "in.xml").write_bytes(content)
    flow = Flow()
    source = flow.component("XmlSourceAdapter", AccessMode=0, XMLData=str(tmp_path / "in.xml"))
    output = source.output("p", RowsetID="p")
    output.column("name", "WSTR,20", external=True)
    flow.collect(output)
    assert cause in flow.run().failure
