"""SQL Server's times through ODBC, with Microsoft's driver and with FreeTDS."""

import pytest

from tests.support.flows import Flow
from tests.support.flows_database import command, destination, source
from tests.support.odbc import DRIVERS, odbc_string
from tests.support.packages import odbc

TYPES = {
    "datetime2": "DBTIMESTAMP2,7",
    "time": "DBTIME2,7",
    "datetimeoffset": "DBTIMESTAMPOFFSET,7",
    "datetime": "DBTIMESTAMP",
    "smalldatetime": "DBTIMESTAMP",
}
MOMENTS = ["2020-01-02 03:04:05.1234567 -02:30", "1999-12-31 00:00:00.0000001 +14:00", "2024-02-29 12:00 +00:00", None]


@pytest.fixture(params=DRIVERS)
def copy(request, database):
    """Run a flow from `times` to `copied`, and return both as text."""
    # Without a DSN, our own client would stand in for Microsoft's driver. ODBC heeds the key that comes first.
    mapping = odbc_string(database, request.param) + ";DSN=unused" * (request.param == "microsoft")
    for table in ("times", "copied"):
        database.execute(f"CREATE TABLE {table} ({', '.join(f'[{type}] {type}' for type in TYPES)})")
    for moment in MOMENTS:
        database.execute(f"DECLARE @m datetimeoffset = %s INSERT times VALUES (@m{', @m' * 4})", (moment,))

    def run(add_writer):
        flow = Flow()
        add_writer(flow, source(flow, TYPES, table="times", kind="SSISODBCSrc"))
        ran = flow.run(odbc("db", "Dsn=old"), servers={"old": mapping})
        assert ran.succeeded, ran.errors
        texts = ", ".join(f"CONVERT(varchar(40), [{type}], 121)" for type in TYPES)
        return [database.rows(f"SELECT {texts} FROM {table}") for table in ("times", "copied")]

    return run


def test_every_digit_and_offset_is_copied(copy):
    times, copied = copy(lambda flow, rows: destination(flow, rows, "copied", kind="SSISODBCDst"))
    assert times[0][2] == MOMENTS[0]
    assert copied == times


def test_early_dates_keep_their_year(copy, database):
    database.execute("INSERT times (datetime2) VALUES ('1700-01-01 12:00:00.1234567'), ('0001-01-01')")
    times, copied = copy(lambda flow, rows: destination(flow, rows, "copied", kind="SSISODBCDst"))
    assert copied == times


def test_seven_digits_still_go_into_a_datetime(copy):
    insert = "INSERT copied (datetime2, datetime) VALUES (?, ?)"
    times, copied = copy(lambda flow, rows: command(flow, rows, insert, ["datetime2", "datetime2"]))
    assert [(row[0], row[3]) for row in copied] == [(row[0], row[3]) for row in times]
