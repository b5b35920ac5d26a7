"""BULK INSERT and OPENROWSET(BULK), on files as users save them."""

import pytest

from tests.support.transcripts import transcript

TABLE = "CREATE TABLE t (id int IDENTITY(7, 1), name nvarchar(9) DEFAULT 'none', n int CHECK (n > 0))"
COMMAS = "FIELDTERMINATOR = ','"


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (b"1\ta\t1\n2\t\t\n", "TABLOCK", "7,a,1; 8,none,NULL"),
        (b"id,name,n\r\n1,,1\r\n2,b,2", f"{COMMAS}, FIRSTROW = 2, KEEPIDENTITY, KEEPNULLS", "1,NULL,1; 2,b,2"),
        (b"1|a|1;2|b|2;3|c|3;", "FIELDTERMINATOR = '|', ROWTERMINATOR = '0x3b', LASTROW = 2", "7,a,1; 8,b,2"),
        (b'1,"a,""b""",1\r\n', "FORMAT = 'CSV'", '7,a,"b",1'),
        ("1,é€,1\n".encode(), f"{COMMAS}, CODEPAGE = '65001'", "7,é€,1"),
        ("1,é€,1\n".encode("cp1252"), f"{COMMAS}, CODEPAGE = 'ACP'", "7,é€,1"),
        ("1,é€,1\n".encode("utf-8-sig"), f"{COMMAS}, KEEPIDENTITY", "1,é€,1"),
        ("1,é€,1\r\n".encode("utf-16"), COMMAS, "7,é€,1"),
        (b"1,a,0\n", COMMAS, "7,a,0"),
        (b"1,a,0\n", f"{COMMAS}, CHECK_CONSTRAINTS", "Msg 547 | -"),
        (b"1,a,1\n2,b,x\n", COMMAS, "Msg 4864 | -"),
        (b"1,far too long,1\n", COMMAS, "Msg 4863 | -"),
        (b"1,a,1\n2,b\n", COMMAS, "Msg 4832 | -"),
        (b"1,a,1\n", "FORMATFILE = 'x.fmt'", "Msg 40514 | -"),
        (b"1,a,1\n", "FIRSTROW = 'x'", "Msg 102 | -"),
        (b"1,a,1\n", "FIELDTERMINATOR = ''", "Msg 40514 | -"),
        (None, COMMAS, "Msg 4860 | -"),
    ],
)
def test_bulk_insert(database, tmp_path, content, options, expected):
    file = tmp_path / "rows.txt"
    if content:
        file.write_bytes(content)
    script = f"{TABLE} GO BULK INSERT t FROM '{file}' WITH ({options}) GO SELECT * FROM t"
    assert transcript(database.connection, script) == expected


def test_a_csv_field_may_be_long(database, tmp_path):
    (tmp_path / "rows.csv").write_text(f'"{"a" * 200_000}"\n')
    script = f"CREATE TABLE t (s varchar(max)) BULK INSERT t FROM '{tmp_path}/rows.csv' WITH (FORMAT = 'CSV')"
    assert transcript(database.connection, f"{script} SELECT LEN(s) FROM t") == "200000"


def test_triggers_fire_only_on_request_and_unchecked_rows_end_the_trust_in_a_constraint(database, tmp_path):
    (tmp_path / "rows.txt").write_text("1\ta\t1\n2\tb\t2\n")
    load = f"BULK INSERT t FROM '{tmp_path}/rows.txt'"
    script = f"""{TABLE} GO CREATE TRIGGER g ON t AFTER INSERT AS SELECT COUNT(*) FROM inserted
        GO {load} WITH (FIRE_TRIGGERS, CHECK_CONSTRAINTS) SELECT is_not_trusted FROM sys.check_constraints
        {load} SELECT @@ROWCOUNT, is_not_trusted FROM sys.check_constraints"""
    assert transcript(database.connection, script) == "2 | False | 2,True"


def test_openrowset_reads_a_whole_file(database, tmp_path):
    (tmp_path / "text").write_bytes("é".encode("utf-16"))
    source = f"OPENROWSET(BULK '{tmp_path}/text'"
    script = f"SELECT DATALENGTH(b.BulkColumn), n.BulkColumn FROM {source}, SINGLE_BLOB) b, {source}, SINGLE_NCLOB) n"
    assert transcript(database.connection, script) == "4,é"
