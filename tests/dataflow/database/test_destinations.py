from datetime import datetime, time
from decimal import Decimal

import pytest

from ssisdb.dataflow.batch import BATCH_BYTES
from ssisdb.dataflow.database import destination as destination_module
from tests.support import packages
from tests.support.flows import IGNORE, REDIRECT, Flow
from tests.support.flows_database import destination, run_on, source

ROW_BY_ROW = {"AccessMode": 0}
EXTREMES = {
    "datetime2(7)": ("DBTIMESTAMP2,7", "'0001-01-01 00:00:00.0000001'", "'9999-12-31 23:59:59.9999999'"),
    "datetimeoffset(7)": (
        "DBTIMESTAMPOFFSET,7",
        "'0001-01-01 14:00:00 +14:00'",
        "'9999-12-31 09:59:59.9999999 -14:00'",
    ),
    "datetime": ("DBTIMESTAMP", "'17530101'", "'99991231 23:59:59.997'"),
    "smalldatetime": ("DBTIMESTAMP", "'19000101'", "'20790606 23:59'"),
    "time(7)": ("DBTIME2,7", "'00:00'", "'23:59:59.9999999'"),
    "decimal(38,10)": ("NUMERIC,38,10", f"-{'9' * 28}.{'9' * 10}", "0.0000000001"),
    "money": ("CY", "-922337203685477.5808", "922337203685477.5807"),
    "date": ("DBDATE", "'0001-01-01'", "'9999-12-31'"),
    "smallmoney": ("CY", "-214748.3648", "214748.3647"),
    "float": ("R8", "-1.79e308", "0.1"),
    "real": ("R4", "-3.4e38", "0.1"),
    "bit": ("BOOL", "0", "1"),
    "tinyint": ("UI1", "0", "255"),
    "varchar(3)": ("STR,3,1252", "''", "'€ '"),
    "sql_variant": ("WSTR,4000", "N''", "N'é'"),
    "bigint": ("I8", "-9223372036854775808", "9223372036854775807"),
    "nvarchar(max)": ("NTEXT", "N''", "REPLICATE(CAST(N'😀é' AS nvarchar(max)), 9000)"),
    "varchar(max)": ("TEXT,1252", "''", "REPLICATE(CAST('€' AS varchar(max)), 9000)"),
    "varbinary(max)": ("IMAGE", "0x", "0x00FF00"),
    "nchar(3)": ("WSTR,3", "N''", "N'😀'"),
    "binary(2)": ("BYTES,2", "0x", "0xFFFF"),
    "uniqueidentifier": ("GUID", "NEWID()", "NEWID()"),
    "xml": ("NTEXT", "N'<a/>'", "N'<é>1</é>'"),
    "text": ("TEXT,1252", "''", "'é'"),
    "ntext": ("NTEXT", "N''", "N'Ж'"),
    "image": ("IMAGE", "0x01", "0xD1D2"),
}


@pytest.fixture(autouse=True)
def small_loads(monkeypatch):
    """So that a few rows make several loads in one transaction."""
    monkeypatch.setattr(destination_module, "_LOAD_ROWS", 2)


def load(database, types, rows, table="t", *, batch_rows=None, **settings):
    flow = Flow(batch_rows=batch_rows)
    errors = destination(flow, flow.rows(types, rows), table, **settings)
    flow.collect(errors, "bad", [next(iter(types)), "ErrorCode"])
    return run_on(database, flow)


def numbers(database):
    return database.column("SELECT n FROM t ORDER BY n")


@pytest.mark.parametrize("type", EXTREMES)
def test_every_type_goes_from_table_to_table_unchanged(database, type):
    own, *values = EXTREMES[type]
    database.execute("".join(f"CREATE TABLE {name} (n int, v {type} NULL);" for name in ("a", "inserted_", "loaded")))
    for n, value in enumerate([*values, "NULL"]):
        database.execute(f"INSERT a VALUES ({n}, {value})")
    # pytds drops the seventh digit, so the server spells out the times.
    query = f"SELECT {'CAST(v AS varchar(40))' if '(7)' in type else 'v'} FROM {{}} ORDER BY n"
    for table, mode in (("inserted_", 0), ("loaded", 3)):
        flow = Flow()
        destination(flow, source(flow, {"n": "I4", "v": own}, table="a"), table, AccessMode=mode)
        assert run_on(database, flow).errors == []
        assert database.rows(query.format(table)) == database.rows(query.format("a"))


@pytest.mark.parametrize("mode", [0, 3])
@pytest.mark.parametrize(
    ("own", "value", "type", "stored"),
    [
        ("I1", -128, "smallint", -128),
        ("UI8", 2**64 - 1, "decimal(20)", Decimal(2**64 - 1)),
        ("DECIMAL,2", Decimal("-1.25"), "money", Decimal("-1.25")),
        ("DATE", datetime(2024, 2, 29, 1, 2, 3), "datetime2(0)", datetime(2024, 2, 29, 1, 2, 3)),
        ("DBTIMESTAMP", datetime(2024, 2, 29, 23, 59, 59, 999_000), "datetime", datetime(2024, 3, 1)),
        ("DBTIMESTAMP", datetime(2024, 2, 29, 23, 59, 30), "smalldatetime", datetime(2024, 3, 1)),
        ("DBTIME", time(1, 2, 3), "time", time(1, 2, 3)),
        ("BOOL", True, "bit", True),
        ("WSTR,9", "Жук", "varchar(3)", None),
        ("WSTR,9", "😀😀", "nvarchar(3)", None),
        ("R8", float("nan"), "float", None),
    ],
)
def test_a_value_of_another_type_is_converted_or_else_redirected(database, mode, own, value, type, stored):
    database.execute(f"CREATE TABLE t (v {type})")
    ran = load(database, {"v": own}, [(value,)], AccessMode=mode, on_error=REDIRECT)
    assert (database.rows("SELECT v FROM t"), len(ran.rows("bad"))) == (([], 1) if stored is None else ([(stored,)], 0))


@pytest.mark.parametrize(
    ("settings", "expected", "fired"),
    [
        ({}, (1, "default"), 0),
        ({"FastLoadKeepNulls": True, "FastLoadKeepIdentity": True}, (7, None), 0),
        ({"FastLoadOptions": "FIRE_TRIGGERS,ROWS_PER_BATCH = 5,ORDER(id ASC)"}, (1, "default"), 1),
        ({"kind": "SQLServerDestination", "BulkInsertKeepIdentity": True}, (7, "default"), 0),
        ({"kind": "ADONETDestination", "UseBulkInsertWhenPossible": True}, (1, "default"), 0),
        ({"kind": "ADONETDestination", "columns": ["s"]}, (1, None), 1),
        ({"AccessMode": 2, "SqlCommand": "select s from [dbo].[t]", "columns": ["s"]}, (1, None), 1),
    ],
)
def test_identity_nulls_and_triggers_follow_the_options(database, settings, expected, fired):
    database.execute("CREATE TABLE t (id int IDENTITY, s varchar(9) DEFAULT 'default'); CREATE TABLE log (n int)")
    database.execute("CREATE TRIGGER logged ON t AFTER INSERT AS INSERT log VALUES (1)")
    assert load(database, {"id": "I4", "s": "STR,9,1252"}, [(7, None)], **settings).errors == []
    assert (database.rows("SELECT * FROM t"), database.value("SELECT COUNT(*) FROM log")) == ([expected], fired)


def test_check_constraints_apply_only_when_asked(database):
    database.execute("CREATE TABLE t (n int CHECK (n > 0))")
    assert "CHECK" in load(database, {"n": "I4"}, [(-1,)]).failure.upper()
    assert load(database, {"n": "I4"}, [(-2,)], FastLoadOptions="TABLOCK").errors == []
    assert numbers(database) == [-2]


def test_row_by_row_fires_a_trigger_for_each_row(database):
    database.execute("CREATE TABLE t (n int); CREATE TABLE log (n int)")
    database.execute("CREATE TRIGGER logged ON t AFTER INSERT AS INSERT log SELECT COUNT(*) FROM inserted")
    assert load(database, {"n": "I4"}, [(n,) for n in range(20)], **ROW_BY_ROW).errors == []
    assert database.rows("SELECT n FROM log") == [(1,)] * 20


@pytest.mark.parametrize(("settings", "kept"), [({}, 0), ({"FastLoadMaxInsertCommitSize": 10}, 30), (ROW_BY_ROW, 34)])
def test_a_failure_names_its_row_and_keeps_only_what_was_committed(database, settings, kept):
    database.execute("CREATE TABLE t (n int PRIMARY KEY)")
    rows = [(3 if n == 34 else n,) for n in range(50)]
    assert "Row 35:" in load(database, {"n": "I4"}, rows, batch_rows=20, **settings).failure
    assert numbers(database) == list(range(kept))


@pytest.mark.parametrize("settings", [{}, {"FastLoadMaxInsertCommitSize": 7}, ROW_BY_ROW])
def test_only_the_bad_rows_are_redirected(database, settings):
    database.execute("CREATE TABLE t (n int PRIMARY KEY, s varchar(2) NOT NULL, at datetime)")
    now = datetime(2024, 1, 1)
    odd = {5: (4, "a", now), 20: (20, "long", now), 21: (21, None, now), 60: (60, "a", datetime(1700, 1, 1))}
    rows = [odd.get(n, (n, "a", now)) for n in range(100)]
    columns = {"n": "I4", "s": "STR,9,1252", "at": "DBTIMESTAMP"}
    ran = load(database, columns, rows, batch_rows=40, on_error=REDIRECT, **settings)
    assert ran.rows("bad") == [(4, -1071607683), (20, -1071607688), (21, -1071607683), (60, -1071607686)]
    assert numbers(database) == [n for n in range(100) if n not in odd]


def test_ignored_rows_are_counted(database):
    database.execute("CREATE TABLE t (n int PRIMARY KEY)")
    ran = load(database, {"n": "I4"}, [(1,), (1,), (2,)], on_error=IGNORE)
    assert "1 rows were not written" in " ".join(event.text for event in ran.events)
    assert numbers(database) == [1, 2]


def test_numbers_are_converted_as_ssis_does_and_not_as_an_insert_would(database):
    database.execute("CREATE TABLE t (n int, d decimal(5, 2))")
    assert load(database, {"n": "R8", "d": "R8"}, [(2.5, 1.239), (3.5, -1.239)]).errors == []
    assert database.rows("SELECT * FROM t ORDER BY n") == [(2, Decimal("1.23")), (4, Decimal("-1.23"))]


def test_two_loads_and_a_source_of_one_table_do_not_block_each_other(database):
    database.execute("CREATE TABLE t (n int); INSERT t VALUES (1), (2), (3)")
    flow = Flow(batch_rows=1)
    destination(flow, source(flow, {"n": "I4"}, sql="SELECT n + 10 AS n FROM t WHERE n < 10"), "t")
    destination(flow, flow.rows({"n": "I4"}, [(21,), (22,), (23,)]), "", AccessMode=4, OpenRowsetVariable="User::table")
    assert run_on(database, flow, packages.variable("table", "dbo.t")).errors == []
    assert numbers(database) == [1, 2, 3, 11, 12, 13, 21, 22, 23]


def test_a_source_that_fails_late_leaves_no_rows(database):
    database.execute("CREATE TABLE t (n int)")
    flow = Flow(batch_rows=1)
    destination(flow, source(flow, {"n": "I4"}, sql="SELECT 1 AS n UNION ALL SELECT 2; RAISERROR('late', 16, 1)"), "t")
    assert "late" in run_on(database, flow).failure
    assert numbers(database) == []


def test_the_sql_server_destination_takes_a_range_of_rows(database):
    database.execute("CREATE TABLE t (n int)")
    settings = {"kind": "SQLServerDestination", "BulkInsertFirstRow": 3, "BulkInsertLastRow": 5}
    assert load(database, {"n": "I4"}, [(n,) for n in range(1, 9)], batch_rows=2, **settings).errors == []
    assert numbers(database) == [3, 4, 5]


def test_a_missing_column_fails_validation(database):
    database.execute("CREATE TABLE t (n int)")
    assert 'no column "m"' in load(database, {"m": "I4"}, [(1,)]).failure


def test_small_batches_are_gathered_into_larger_loads(database, monkeypatch):
    monkeypatch.setattr(destination_module, "_LOAD_ROWS", 5)
    database.execute("CREATE TABLE t (n int); CREATE TABLE log (n int)")
    database.execute("CREATE TRIGGER logged ON t AFTER INSERT AS INSERT log SELECT COUNT(*) FROM inserted")
    rows = [(n,) for n in range(13)]
    assert load(database, {"n": "I4"}, rows, batch_rows=2, FastLoadOptions="FIRE_TRIGGERS").errors == []
    assert database.rows("SELECT n FROM log ORDER BY n") == [(1,), (6,), (6,)]


def test_a_file_of_one_long_batch_and_a_short_one_makes_one_load(database, monkeypatch, tmp_path):
    rows, text = BATCH_BYTES // 100 + 2000, "x" * 85  # The source converts the two in different ways.
    monkeypatch.setattr(destination_module, "_LOAD_ROWS", rows)
    (tmp_path / "in.csv").write_text("a,s,b\n" + "".join(f"{n:06},{text},{-n:06}\n" for n in range(rows)))
    database.execute("CREATE TABLE long_load (a int, s varchar(85), b int)")
    flow = Flow()
    destination(flow, flow.read_file(tmp_path / "in.csv", {"a": "I4", "s": "STR,85,1252", "b": "I4"}), "long_load")
    assert run_on(database, flow).succeeded
    assert database.value("SELECT COUNT(*) FROM long_load WHERE a = -b") == rows
