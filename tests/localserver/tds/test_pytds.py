"""The features of the protocol, through pytds."""

from decimal import Decimal

import pytds
import pytest

from tests.support import all_types
from tests.support.server import Server


def test_every_type_is_read(database):
    expected = all_types.create(database)
    assert database.rows("SELECT * FROM everything") == expected


def test_every_type_is_sent_as_a_parameter(database):
    [row, _] = all_types.create(database, filled=False)
    values = [pytds.Binary(value) if isinstance(value, bytes) else value for value in row]
    database.execute(f"INSERT everything VALUES ({', '.join(['%s'] * len(row))})", values)
    assert database.rows("SELECT * FROM everything") == [row]


def test_a_variant_keeps_its_base_type(database):
    held = {of: pair for of, pair in all_types.COLUMNS.items() if "max" not in of}
    for of in ("text", "ntext", "image", "xml"):
        del held[of]
    casts = [f"CAST(CAST({literal} AS {of}) AS sql_variant)" for of, (literal, _) in held.items()]
    assert database.rows("SELECT " + ", ".join(casts)) == [tuple(value for _, value in held.values())]


def test_a_procedure_gives_rows_an_output_and_a_status(database):
    database.execute("CREATE PROCEDURE p @a int, @b decimal(5,2) OUTPUT AS SELECT @a; SET @b = @a / 4.0; RETURN 7")
    with database.connection.cursor() as cursor:
        cursor.callproc("p", {"@b": pytds.output(param_type="decimal(5,2)"), "@a": 5})
        assert cursor.fetchall() == [(5,)]
        assert cursor.get_proc_outputs() == [Decimal("1.25")]
        assert cursor.get_proc_return_status() == 7


def test_a_table_valued_parameter(database):
    database.execute("CREATE TYPE pairs AS TABLE (id int, name nvarchar(10))")
    table = pytds.TableValuedParam("dbo.pairs", rows=[(1, "a"), (2, None)])
    assert database.rows("SELECT * FROM %s ORDER BY id", [table]) == [(1, "a"), (2, None)]


def test_a_bulk_load_of_many_packets(database):
    database.execute("CREATE TABLE t (id int PRIMARY KEY, name nvarchar(20))")
    with database.connection.cursor() as cursor:
        cursor.copy_to(table_or_view="t", columns=["id", "name"], data=([str(n), f"row {n}"] for n in range(20000)))
    assert database.rows("SELECT * FROM t ORDER BY id") == [(n, f"row {n}") for n in range(20000)]


def test_a_failed_bulk_load_stores_nothing_and_the_connection_goes_on(database):
    database.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with database.connection.cursor() as cursor, pytest.raises(pytds.IntegrityError):
        cursor.copy_to(table_or_view="t", columns=["id"], data=([str(n % 100)] for n in range(50000)))
    assert database.value("SELECT COUNT(*) FROM t") == 0


def test_transaction_requests(database):
    database.execute("CREATE TABLE t (id int)")
    with database.connect(autocommit=False) as connection, connection.cursor() as cursor:
        cursor.execute("INSERT t VALUES (1)")
        connection.rollback()
        cursor.execute("INSERT t VALUES (2)")
        connection.commit()
        cursor.execute("INSERT t VALUES (3)")
    assert database.rows("SELECT id FROM t") == [(2,)]


@pytest.mark.parametrize(
    "endless",
    [
        "WAITFOR DELAY '01:00'",
        "WHILE 1 = 1 SET NOCOUNT ON",
        "WITH n AS (SELECT 1 AS i UNION ALL SELECT i FROM n) SELECT COUNT(*) FROM n OPTION (MAXRECURSION 0)",
    ],
)
def test_attention_stops_a_request(database, endless):
    with database.connect(timeout=0.2) as connection, connection.cursor() as cursor:
        with pytest.raises(pytds.TimeoutError):
            cursor.execute(endless)
        while True:  # the driver waits for the acknowledgement under the same short timeout
            try:
                assert cursor.execute_scalar("SELECT 1") == 1
                break
            except pytds.TimeoutError:
                continue


def test_rows_stream_and_attention_stops_them(database):
    digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
    with database.connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM " + ", ".join(f"{digits} t{n}(d)" for n in range(11)))
        assert cursor.fetchone() == (1,)
        cursor.cancel()
        assert cursor.execute_scalar("SELECT 2") == 2


def test_rows_before_an_error_arrive(database):
    with database.connection.cursor() as cursor:
        cursor.execute("SELECT 6 / n FROM (VALUES (3), (2), (0)) t(n)")
        assert [cursor.fetchone(), cursor.fetchone()] == [(2,), (3,)]
        with pytest.raises(pytds.DatabaseError, match="Divide by zero"):
            cursor.fetchone()


def test_a_client_that_leaves_lets_go_of_its_transaction(database):
    database.execute("CREATE TABLE t (id int)")
    connection = database.connect(timeout=0.5)
    cursor = connection.cursor()
    cursor.execute("BEGIN TRANSACTION INSERT t VALUES (1)")
    connection._tds_socket.main_session.submit_plain_query("WAITFOR DELAY '01:00'")
    connection.close()
    database.execute("INSERT t VALUES (2)")
    assert database.rows("SELECT id FROM t") == [(2,)]


@pytest.mark.parametrize(("option", "reason"), [("password", "Login failed"), ("database", "Cannot open database")])
def test_a_refused_login_says_why(server, option, reason):
    with pytest.raises(pytds.DatabaseError, match=reason):
        server.connect(**{option: "wrong"})


@pytest.mark.parametrize("login_only", [False, True])
def test_tls_with_the_certificate_in_the_data_folder(server, login_only):
    trusted = {"cafile": str(server.data / "certificate.pem"), "validate_host": False}
    with server.connect(**trusted, enc_login_only=login_only) as connection, connection.cursor() as cursor:
        assert cursor.execute_scalar("SELECT %s", ["é" * 50000]) == "é" * 50000
    assert (server.data / "certificate.key").stat().st_mode & 0o077 == 0


def test_stopping_ends_running_requests_and_keeps_the_certificate(tmp_path):
    with Server(tmp_path) as server:
        certificate = (tmp_path / "certificate.pem").read_bytes()
        connection = server.connect()
        connection._tds_socket.main_session.submit_plain_query("WAITFOR DELAY '01:00'")
    assert server.process.returncode == 0
    connection.close()
    with server, server.connect():
        assert (tmp_path / "certificate.pem").read_bytes() == certificate
