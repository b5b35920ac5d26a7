"""Values keep every digit on the way to the server and back, by the column and by the single value."""

import struct
from contextlib import closing
from datetime import timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import Argument, Block, LoadOptions, Parameter
from ssisdb.connections.sqlserver import decoding
from ssisdb.connections.sqlserver.link import SqlServerLink
from ssisdb.connections.sqlserver.stream import Reader
from ssisdb.connections.sqlserver.wire_types import read_type
from ssisdb.connections.statement import parse_statement
from ssisdb.datatypes.columns import from_python, to_python
from ssisdb.datatypes.moments import datetime_at, seventh_digit, time_at, with_seventh_digit
from ssisdb.errors import Canceled
from tests.support.named_server import new_database
from tests.support.waiting import stopped_once

ROW_TOKENS = st.sampled_from([0xD1, 0xD2, 0xD1D1, 0x04D1, 0x00D2])  # bytes that look like the start of a row
DAYS = st.datetimes().filter(lambda moment: moment.year >= 1753)
ZONES = st.integers(-840, 840).map(lambda minutes: timezone(timedelta(minutes=minutes)))


def decimals(precision, scale, limit=None):
    most = limit or 10**precision - 1
    return st.integers(-most, most).map(lambda units: Decimal(f"{units}E-{scale}"))


def precise(moments):
    return st.builds(with_seventh_digit, moments, st.integers(0, 9))


COLUMNS = {
    "bit": st.booleans(),
    "tinyint": st.integers(0, 255),
    "smallint": st.integers(-(2**15), 2**15 - 1),
    "int": st.integers(-(2**31), 2**31 - 1) | ROW_TOKENS,
    "bigint": st.integers(-(2**63), 2**63 - 1) | ROW_TOKENS,
    "real": st.floats(-(2.0**100), 2.0**100, width=32, allow_subnormal=False),
    "float": st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False),
    "money": decimals(19, 4, 2**63 - 1),
    "smallmoney": decimals(10, 4, 2**31 - 1),
    "decimal(5,2)": decimals(5, 2),
    "numeric(25,0)": decimals(25, 0),
    "decimal(38,10)": decimals(38, 10),
    "uniqueidentifier": st.uuids(),
    "date": st.dates(),
    "time(7)": precise(st.times()),
    "time(0)": st.times().map(lambda time: time.replace(microsecond=0)),
    "datetime": st.builds(lambda day, ms: day.replace(microsecond=ms * 1000), DAYS, st.sampled_from([0, 3, 7, 997])),
    "smalldatetime": DAYS.map(lambda day: day.replace(year=2000, second=0, microsecond=0)),
    "datetime2(7)": precise(st.datetimes()),
    "datetime2(3)": st.datetimes().map(lambda moment: moment.replace(microsecond=moment.microsecond // 1000 * 1000)),
    "datetimeoffset(7)": precise(st.builds(lambda day, zone: day.replace(year=2400, tzinfo=zone), DAYS, ZONES)),
    "varchar(20)": st.text("aÑÒé€ '", max_size=20),
    "varchar(max)": st.text("aÑé€", max_size=3).map(lambda text: text * 3000),
    "nvarchar(20)": st.text("aÑÒЖ漢😀", max_size=10),
    "nvarchar(max)": st.text("aÑ😀", max_size=3).map(lambda text: text * 3000),
    "varbinary(9)": st.lists(st.sampled_from([0, 1, 4, 0xD1, 0xD2, 0xFF]), max_size=9).map(bytes),
    "varbinary(max)": st.binary(max_size=3).map(lambda data: data * 5000),
}


@pytest.fixture(scope="module")
def link(request):
    with (
        new_database(request) as database,
        closing(SqlServerLink(ConnectionString(database.connection_string))) as link,
    ):
        yield link


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=10))
    nullable = [draw(st.booleans()) for _ in names]
    row = st.tuples(
        *(COLUMNS[name] | st.none() if null else COLUMNS[name] for name, null in zip(names, nullable, strict=True))
    )
    columns = [f"c{at} {name} {'' if nullable[at] else 'NOT '}NULL" for at, name in enumerate(names)]
    return ", ".join(columns), [(n, *values) for n, values in enumerate(draw(st.lists(row, min_size=1, max_size=6)))]


def exact(rows):
    return [[(v, seventh_digit(v), getattr(v, "tzinfo", None)) for v in row] for row in rows]


def streamed(link, sql):
    blocks = link.read(parse_statement(sql))
    return [row for b in blocks for row in zip(*map(to_python, b.columns, [f.type for f in b.fields]), strict=True)]


@settings(max_examples=80)
@given(tables(), st.sampled_from(["load", "each", "single"]))
def test_whatever_is_written_is_read_back(link, table, way):
    columns, rows = table
    link.run(f"DROP TABLE IF EXISTS t; CREATE TABLE t (n int NOT NULL, {columns})")
    fields = link.describe("t")
    series = [from_python(values, field.type) for field, values in zip(fields, zip(*rows, strict=True), strict=True)]
    insert = parse_statement(f"INSERT t VALUES ({', '.join('?' * len(fields))})")
    if way == "load":
        link.load("t", Block(fields, series), LoadOptions())
    elif way == "each":
        arguments = [Argument(field.type, values) for field, values in zip(fields, series, strict=True)]
        assert not link.execute_each(insert, arguments, len(rows), stop=True).errors
    else:
        for row in rows:
            link.execute(insert, [Parameter(field.type, value) for field, value in zip(fields, row, strict=True)])
    assert exact(link.run("SELECT * FROM t ORDER BY n").first.rows) == exact(rows)
    assert exact(streamed(link, "SELECT * FROM t ORDER BY n")) == exact(rows)


def test_the_server_means_the_same_by_the_bytes(link):
    """A mistake made in both directions would pass the round trip."""
    literals = {
        "CAST('0001-01-01 00:00:00.0000001' AS datetime2(7))": datetime_at(-621355968000000000 + 1),
        "CAST('2024-01-01 00:30:00.1234567 +05:45' AS datetimeoffset(7))": datetime_at(17040483001234567, 345),
        "CAST('23:59:59.9999999' AS time(7))": time_at(863999999999),
        "CAST(-429496.7297 AS money)": Decimal("-429496.7297"),
        "CAST(-1844674407.3709551616 AS decimal(38,10))": Decimal("-1844674407.3709551616"),
    }
    sql = f"SELECT {', '.join(literals)}"
    assert exact(streamed(link, sql)) == exact(link.run(sql).first.rows) == exact([literals.values()])
    guid = "SELECT CAST('00112233-4455-6677-8899-AABBCCDDEEFF' AS uniqueidentifier), CAST(12 AS sql_variant)"
    assert [str(value) for value in streamed(link, guid)[0]] == ["00112233-4455-6677-8899-aabbccddeeff", "12"]


def test_rows_may_straddle_blocks_and_outgrow_them(link, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 100)
    link.run("DROP TABLE IF EXISTS t; CREATE TABLE t (n int, data varbinary(max), short varbinary(40))")
    rows = [(n, b"\xd1\x04\xd2\0" * (30_000 if n == 700 else n % 5), b"\xd1" * (n % 40) or None) for n in range(3000)]
    fields = link.describe("t")
    series = [from_python(values, field.type) for field, values in zip(fields, zip(*rows, strict=True), strict=True)]
    link.load("t", Block(fields, series), LoadOptions())
    assert streamed(link, "SELECT * FROM t ORDER BY n") == rows


def test_a_query_left_half_read_is_canceled(link):
    numbers = "(VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10))"
    blocks = link.read(
        parse_statement("SELECT REPLICATE('x', 900) FROM " + ", ".join(f"{numbers} {t}(n)" for t in "abcde"))
    )
    assert next(blocks).height == 0 < next(blocks).height
    blocks.close()
    assert link.run("SELECT 5").first.rows == [(5,)]


def test_a_stop_reaches_a_batch_that_is_never_silent(database):
    database.execute("CREATE TABLE begun (n int)")
    busy = """DECLARE @end datetime2 = DATEADD(second, 60, SYSDATETIME()), @n int = 0
        WHILE SYSDATETIME() < @end BEGIN
            RAISERROR ('busy', 0, 1) WITH NOWAIT
            SET @n += 1
            IF @n = 100 INSERT begun VALUES (1)
        END"""
    with (
        closing(SqlServerLink(ConnectionString(database.connection_string))) as link,
        stopped_once(lambda: database.rows("SELECT n FROM begun")) as link.cancellation,
        pytest.raises(Canceled),
    ):
        link.run(busy)


@pytest.mark.parametrize(
    ("locale", "sort_order", "code_page"),
    [
        pytest.param(0x409, 52, 1252, id="SQL_Latin1_General_CP1"),
        pytest.param(0x409, 45, 850, id="SQL_Latin1_General_CP850_BIN2"),
        pytest.param(0x409, 210, 1252, id="SQL_EBCDIC037_CP1"),
        pytest.param(0x1040E, 0, 1250, id="Hungarian_Technical"),
        pytest.param(0x20804, 0, 936, id="Chinese_PRC_Stroke"),
        pytest.param(0x30404, 0, 950, id="Chinese_Taiwan_Bopomofo"),
        pytest.param(0x81A, 0, 1250, id="Serbian_Latin"),
        pytest.param(0x201A, 0, 1251, id="Bosnian_Cyrillic"),
        pytest.param(0x4000419, 0, 65001, id="Cyrillic_General_UTF8"),
    ],
)
def test_a_collation_gives_its_code_page(locale, sort_order, code_page):
    varchar = struct.pack("<BHIB", 0xA7, 10, locale, sort_order)
    assert read_type(Reader(varchar)).code_page == code_page
