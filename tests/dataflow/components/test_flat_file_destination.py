from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import pytest

from tests.support.flows import Flow

COLUMNS = {"id": "I4", "name": "WSTR,20"}
ROWS = [(1, "Zoë"), (22, None)]


@pytest.fixture
def write(tmp_path):
    def write(rows=ROWS, columns=COLUMNS, **options):
        flow = Flow(batch_rows=1)
        flow.write_file(flow.rows(columns, rows), tmp_path / "out.txt", **options)
        result = flow.run()
        result.data = (tmp_path / "out.txt").read_bytes()
        return result

    return write


@pytest.mark.parametrize(
    "options, expected",
    [
        ({}, b"id,name\r\n1,Zo\xeb\r\n22,\r\n"),
        ({"CodePage": 65001, "row_delimiter": "\n"}, "id,name\n1,Zoë\n22,\n".encode()),
        ({"Unicode": True, "ColumnNamesInFirstDataRow": False}, "\ufeff1,Zoë\r\n22,\r\n".encode("utf-16-le")),
        ({"qualifier": '"'}, b'"id","name"\r\n"1","Zo\xeb"\r\n"22",""\r\n'),
        ({"delimiter": "||", "header": "Title\r\n"}, b"Title\r\nid||name\r\n1||Zo\xeb\r\n22||\r\n"),
        ({"Format": "FixedWidth", "widths": [3, 4]}, b"id name1  Zo\xeb 22     "),
        ({"Format": "RaggedRight", "widths": [3, 0]}, b"id name\r\n1  Zo\xeb\r\n22 \r\n"),
    ],
)
def test_layouts(write, options, expected):
    result = write(**options)
    assert (result.data, result.errors, result.warnings) == (expected, [], [])


def test_values_have_the_text_forms_of_ssis(write):
    columns = dict(zip("abcdef", ["BOOL", "CY", "NUMERIC,9,3", "DBDATE", "DBTIMESTAMP", "GUID"], strict=True))
    row = (
        True,
        Decimal("5.70"),
        Decimal("5.7"),
        date(1, 2, 3),
        datetime(2020, 4, 2, 16, 37, 17, 250000),
        UUID(int=171),
    )
    assert write([row], columns).data.splitlines()[1] == (
        b"True,5.7,5.700,0001-02-03,2020-04-02 16:37:17.250000000,{00000000-0000-0000-0000-0000000000AB}"
    )


def test_qualifiers_inside_values_are_doubled(write):
    assert write([(1, '5" nail')], qualifier='"').data.endswith(b'"1","5"" nail"\r\n')


def test_a_delimiter_that_nothing_protects_is_warned_of_once(write):
    (warning,) = write([(1, "a,b"), (2, "c\nd")]).warnings
    assert '"name"' in warning


def test_no_rows_still_make_a_file(write):
    assert write([]).data == b"id,name\r\n"


def test_appending_neither_repeats_the_names_nor_runs_on(write, tmp_path):
    assert write([(1, "a")], overwrite=False).data == b"id,name\r\n1,a\r\n"
    (tmp_path / "out.txt").write_bytes(b"id,name\r\n1,a")
    assert write([(2, "b")], overwrite=False).data == b"id,name\r\n1,a\r\n2,b\r\n"


def test_what_does_not_fit_fails_with_its_row_and_column(write):
    assert (
        """Row 2, column "name", value 'Юля': 'Ю' is not in code page 1252""" in write([(1, "a"), (2, "Юля")]).failure
    )
    assert """Row 2, column "id", value 22: it is wider""" in write(Format="FixedWidth", widths=[1, 4]).failure


def test_a_flow_cannot_overwrite_the_file_that_it_reads(tmp_path):
    file = tmp_path / "both.csv"
    file.write_text("a\n1\n")
    flow = Flow()
    flow.write_file(flow.read_file(file, {"a": "I4"}), file)
    assert '"Read" reads it' in flow.run().failure
    assert file.read_text() == "a\n1\n"


def test_a_missing_input_leaves_the_output_alone(tmp_path):
    (tmp_path / "out.csv").write_text("yesterday")
    flow = Flow()
    flow.write_file(flow.read_file(tmp_path / "absent.csv", {"a": "I4"}), tmp_path / "out.csv")
    assert "Cannot open the datafile" in flow.run().failure
    assert (tmp_path / "out.csv").read_text() == "yesterday"
