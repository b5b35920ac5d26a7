from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest

from tests.support.flows import Flow
from tests.support.packages import variable

EXTREMES = {
    "BOOL": True,
    "I8": -(2**63),
    "UI8": 2**64 - 1,
    "R8": 5e-324,
    "CY": Decimal("-922337203685477.5808"),
    "NUMERIC,38,10": Decimal("9999999999999999999999999999.9999999999"),
    "WSTR,9": "😀\0",
    "IMAGE": b"",
    "GUID": UUID(int=1),
    "DBDATE": date(1, 1, 1),
    "DBTIME2,7": time(23, 59, 59, 999999),
    "DBTIMESTAMP": datetime(1753, 1, 1),
    "DBTIMESTAMP2,7": datetime(9999, 12, 31, 23, 59, 59, 999999),
    "DBTIMESTAMPOFFSET,7": datetime(2020, 1, 2, tzinfo=timezone(timedelta(minutes=-210))),
}
COLUMNS = {type.replace(",", " "): type for type in EXTREMES}
ROWS = [tuple(EXTREMES.values()), (None,) * len(EXTREMES)]
NUMBER = {"n": "I4"}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "rows.raw"


def write(file, columns, rows, option=0):
    flow = Flow(batch_rows=1)
    destination = flow.component("RawDestination", AccessMode=1, FileNameVariable="User::file", WriteOption=option)
    destination.input(flow.rows(columns, rows), columns)
    return flow.run(variable("file", str(file)))


def read(file, columns):
    flow = Flow()
    flow.collect(flow.raw_file(file, columns))
    return flow.run()


def test_every_type_is_read_back_unchanged(file):
    assert write(file, COLUMNS, ROWS).succeeded
    assert read(file, COLUMNS).rows() == ROWS


def test_a_file_of_format_version_1_opens(request):
    assert read(request.path.with_name("version_1.raw"), COLUMNS).rows() == ROWS


def test_write_options(file):
    assert write(file, NUMBER, [(1,)], option=1).succeeded
    assert "Create Once" in write(file, NUMBER, [(9,)], option=1).failure
    assert write(file, NUMBER, [(2,), (3,)], option=2).succeeded
    assert "but the input has n (DT_I8)" in write(file, {"n": "I8"}, [(9,)], option=2).failure
    assert read(file, NUMBER).rows() == [(1,), (2,), (3,)]
    assert write(file, NUMBER, [(4,)], option=3).succeeded
    assert read(file, NUMBER).rows() == [(4,)]


@pytest.mark.parametrize("option, outcome", [(2, "[(1,)]"), (0, "incomplete")])
def test_a_failed_flow_leaves_nothing_that_passes_for_its_rows(file, tmp_path, option, outcome):
    write(file, NUMBER, [(1,)])
    (tmp_path / "in.csv").write_text("n\nx\n")
    flow = Flow()
    destination = flow.component("RawDestination", FileName=str(file), WriteOption=option)
    destination.input(flow.read_file(tmp_path / "in.csv", NUMBER), NUMBER)
    assert not flow.run().succeeded
    result = read(file, NUMBER)
    assert outcome in (str(result.rows()) if result.succeeded else result.failure)


def test_other_files_and_other_columns_are_refused(file):
    write(file, NUMBER, [(1,)])
    assert '"n" is DT_I4, not DT_I8' in read(file, {"n": "I8"}).failure
    file.write_bytes(bytes(range(64)))
    assert "SSIS's own format is not published" in read(file, NUMBER).failure
