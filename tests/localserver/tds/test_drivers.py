"""The drivers that have a TDS implementation of their own: Microsoft's two, and FreeTDS."""

import shutil
import subprocess
from contextlib import closing
from decimal import Decimal

import mssql_python
import pyarrow
import pymssql
import pytest
import sqlalchemy

from tests.support import all_types
from tests.support.odbc import DRIVERS, odbc_string

pyodbc = pytest.importorskip("pyodbc", exc_type=ImportError)  # It needs unixODBC, which .ci/run installs.
pyodbc.native_uuid = True


@pytest.fixture(params=DRIVERS)
def odbc(request, database):
    with closing(pyodbc.connect(odbc_string(database, request.param))) as connection:
        yield connection


def test_pyodbc_reads_and_writes_every_type(database, odbc):
    expected = all_types.create(database, without=["datetimeoffset(0)"])
    assert [tuple(row) for row in odbc.execute("SELECT * FROM everything")] == expected
    odbc.execute(f"INSERT everything VALUES ({', '.join('?' * len(expected[0]))})", expected[0])
    odbc.commit()
    [*_, stored] = database.rows("SELECT * FROM everything")
    assert stored[:13] + stored[14:] == expected[0][:13] + expected[0][14:]  # pyodbc drops a time's fraction


@pytest.mark.parametrize(
    ("odbc", "fast"), [("microsoft", False), ("microsoft", True), ("freetds", False)], indirect=["odbc"]
)
def test_pyodbc_runs_a_prepared_statement_many_times(database, odbc, fast):
    database.execute("CREATE TABLE t (id int, amount decimal(9,2), name nvarchar(10), data varbinary(4))")
    rows = [(n, Decimal(n) / 4, None if n % 3 else f"n{n}", b"ab") for n in range(200)]
    cursor = odbc.cursor()
    cursor.fast_executemany = fast
    cursor.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    odbc.commit()
    assert cursor.execute("DELETE t WHERE id < ?", 50).rowcount == 50
    odbc.rollback()
    assert database.rows("SELECT * FROM t ORDER BY id") == rows


def test_pyodbc_gets_errors_and_timeouts_and_goes_on(odbc):
    with pytest.raises(pyodbc.Error, match="Invalid object name"):
        odbc.execute("SELECT * FROM absent WHERE id = ?", 1)
    odbc.timeout = 1
    with pytest.raises(pyodbc.OperationalError, match="HYT00"):
        odbc.execute("WAITFOR DELAY '01:00'")
    assert odbc.execute("SELECT 1").fetchval() == 1


def test_pyodbc_sends_a_table_valued_parameter(database):
    database.execute("CREATE TYPE ids AS TABLE (id int)")
    database.execute("CREATE PROCEDURE total @ids ids READONLY AS SELECT SUM(id) FROM @ids")
    with closing(pyodbc.connect(odbc_string(database, "microsoft"))) as connection:
        assert connection.execute("{CALL total (?)}", [["ids", "dbo", (1,), (2,)]]).fetchval() == 3


def test_odbc_reads_a_geography_as_bytes(database):
    with closing(pyodbc.connect(odbc_string(database, "microsoft"))) as connection:
        connection.add_output_converter(-151, bytes)
        assert connection.execute("SELECT CAST(0xE610 AS geography)").fetchval() == b"\xe6\x10"


def test_odbc_catalog_functions(database, odbc):
    database.execute("CREATE TABLE people (id int IDENTITY PRIMARY KEY, name nvarchar(10), born datetime2(3) NOT NULL)")
    database.execute("CREATE VIEW everyone AS SELECT name FROM people")
    cursor = odbc.cursor()
    tables = cursor.tables(schema="dbo", tableType="TABLE").fetchall()
    assert [tuple(row[1:4]) for row in tables] == [("dbo", "people", "TABLE")]
    assert [(*row[3:7], row[10]) for row in cursor.columns("people").fetchall()] == [
        ("id", pyodbc.SQL_INTEGER, "int identity", 10, 0),
        ("name", pyodbc.SQL_WVARCHAR, "nvarchar", 10, 1),
        ("born", pyodbc.SQL_TYPE_TIMESTAMP, "datetime2", 23, 0),
    ]
    assert [row[3] for row in cursor.primaryKeys("people").fetchall()] == ["id"]


def test_odbc_lists_keys_indexes_and_procedures(database, odbc):
    database.execute("CREATE TABLE team (id int CONSTRAINT pk PRIMARY KEY, v rowversion)")
    database.execute(
        "CREATE TABLE player (team int CONSTRAINT fk REFERENCES team ON DELETE CASCADE, INDEX i (team DESC))"
    )
    database.execute("CREATE PROCEDURE pick @team int, @name nvarchar(9) OUTPUT AS RETURN")
    cursor = odbc.cursor()
    [key] = cursor.foreignKeys(foreignTable="player").fetchall()
    assert (*key[2:4], *key[6:9], key[10], *key[11:13]) == ("team", "id", "player", "team", 1, 0, "fk", "pk")
    assert [(row[3], row[5], *row[8:10]) for row in cursor.statistics("player").fetchall()][1:] == [
        (1, "i", "team", "D")
    ]
    assert [row[1] for row in database.rows("EXEC sp_special_columns 'team'")] == ["id"]
    assert [row[1] for row in database.rows("EXEC sp_special_columns 'team', @col_type = 'V'")] == ["v"]
    assert [row[2] for row in cursor.procedures("pick").fetchall()] == ["pick;1"]
    assert [(*row[3:5], *row[6:8]) for row in cursor.procedureColumns("pick").fetchall()] == [
        ("@RETURN_VALUE", pyodbc.SQL_RETURN_VALUE, "int", 10),
        ("@team", pyodbc.SQL_PARAM_INPUT, "int", 10),
        ("@name", pyodbc.SQL_PARAM_INPUT_OUTPUT, "nvarchar", 9),
    ]


@pytest.mark.parametrize("encrypt", ["no", "strict;ServerCertificate={}"])
def test_other_modes_of_encryption(database, encrypt):
    options = "Encrypt=" + encrypt.format(database.server.data / "certificate.pem")
    with closing(pyodbc.connect(odbc_string(database, "microsoft", options))) as connection:
        assert connection.execute("SELECT DB_NAME()").fetchval() == database.name


def test_pymssql(database):
    expected = all_types.create(database)
    server = database.server
    with pymssql.connect("127.0.0.1", "sa", server.password, database.name, port=server.port) as connection:
        cursor = connection.cursor()
        cursor.execute("SELECT * FROM everything")
        assert cursor.fetchall() == expected
        database.execute("CREATE TABLE t (id int, name nvarchar(10))")
        database.execute("CREATE PROCEDURE twice @a int, @b int OUTPUT AS SET @b = 2 * @a")
        assert cursor.callproc("twice", (4, pymssql.output(int))) == (4, 8)
        connection.bulk_copy("t", [(1, "a"), (2, None)])
        connection.commit()
    assert database.rows("SELECT * FROM t") == [(1, "a"), (2, None)]


def test_mssql_python_reads_every_type(database):
    expected = all_types.create(database)
    with mssql_python.connect(odbc_string(database)) as connection:
        assert [tuple(row) for row in connection.cursor().execute("SELECT * FROM everything").fetchall()] == expected


def test_mssql_python_copies_arrow_batches(database):
    all_types.create(database)
    all_types.create(database, "copy", filled=False)
    with mssql_python.connect(odbc_string(database), autocommit=True) as connection:
        table = pyarrow.Table.from_batches(list(connection.cursor().execute("SELECT * FROM everything").arrow_reader()))
        connection.cursor().bulkcopy_arrow("copy", table)
    assert database.rows("SELECT * FROM copy") == database.rows("SELECT * FROM everything")


@pytest.mark.parametrize("dialect", ["pyodbc", "pymssql"])
def test_sqlalchemy_creates_fills_and_reflects_a_table(database, dialect):
    server = database.server
    if dialect == "pyodbc":
        url = sqlalchemy.URL.create("mssql+pyodbc", query={"odbc_connect": odbc_string(database, "microsoft")})
    else:
        url = sqlalchemy.URL.create("mssql+pymssql", "sa", server.password, "127.0.0.1", server.port, database.name)
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    columns = (
        sqlalchemy.Column("id", sqlalchemy.Integer, primary_key=True),
        sqlalchemy.Column("name", sqlalchemy.Unicode(9)),
    )
    people = sqlalchemy.Table("people", sqlalchemy.MetaData(), *columns)
    people.metadata.create_all(engine)
    with engine.begin() as connection:
        added = connection.execute(people.insert().returning(people.c.id), [{"name": "Ann"}, {"name": "Bo"}])
        assert sorted(added.scalars()) == [1, 2]
        assert connection.execute(people.select().order_by(people.c.id).offset(1).limit(1)).all() == [(2, "Bo")]
    reflected = sqlalchemy.Table("people", sqlalchemy.MetaData(), autoload_with=engine)
    assert [(column.name, column.primary_key) for column in reflected.columns] == [("id", True), ("name", False)]


def run_freetds(database, program, *arguments, script=""):
    if not shutil.which(program):
        pytest.skip(f"FreeTDS's {program} is absent")
    server = database.server
    address = ["-H", "127.0.0.1", "-p", str(server.port)] if program == "tsql" else ["-S", f"127.0.0.1:{server.port}"]
    command = [program, *arguments, *address, "-U", "sa", "-P", server.password, "-D", database.name]
    finished = subprocess.run(command, input=script, capture_output=True, text=True, timeout=60)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_tsql(database):
    assert run_freetds(database, "tsql", "-o", "q", script="SELECT 6 * 7 AS answer\ngo\n").split() == ["answer", "42"]


def test_freebcp_copies_out_and_in(database, tmp_path):
    lossy = ["xml", "datetime2(6)", "datetimeoffset(0)"]  # in freebcp's own text form
    expected = all_types.create(database, without=lossy)
    all_types.create(database, "copy", without=lossy, filled=False)
    run_freetds(database, "freebcp", "everything", "out", str(tmp_path / "rows"), "-c", "-T", "100000")
    run_freetds(database, "freebcp", "copy", "in", str(tmp_path / "rows"), "-c")
    assert database.rows("SELECT * FROM copy") == expected
