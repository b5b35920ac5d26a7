import pytest

from ssisdb.catalog.connection import CatalogError, Unreachable, connect, output
from tests.support.server import Server


def test_an_error_is_raised_even_when_no_done_token_flags_it(database):
    database.execute("CREATE PROCEDURE quiet AS SET NOCOUNT ON RAISERROR ('Error 27146: gone', 16, 1) RETURN 1")
    with connect(database.connection_string) as connection, pytest.raises(CatalogError) as raised:
        connection.call("quiet")

    assert raised.value.number == 27146


def test_a_call_returns_its_results_and_outputs(database):
    database.execute(
        "CREATE PROCEDURE both @in varbinary(max), @out int OUTPUT AS SELECT @in SELECT 2 WHERE 1 = 0 SET @out = 3"
    )
    with connect(database.connection_string) as connection:
        reply = connection.call("both", **{"in": b"\xff" * 9000}, out=output("int"))

    assert (reply.results, reply.outputs) == ([[(b"\xff" * 9000,)], []], {"out": 3})


def test_a_lost_or_silent_server_is_unreachable_and_the_next_call_connects_again(tmp_path):
    with Server(tmp_path) as server, connect(server.connection_string(), timeout=0.5) as connection:
        with pytest.raises(Unreachable):
            connection.execute("WAITFOR DELAY '00:00:30'")
        assert connection.rows("SELECT 1") == [(1,)]

        server.kill()
        with pytest.raises(Unreachable):
            connection.execute("SELECT 1")
        server.start()
        assert connection.rows("SELECT 2") == [(2,)]


@pytest.mark.parametrize("type", ["nvarchar(9)", "nvarchar(max)", "sql_variant"])
def test_half_a_character_does_not_make_a_reply_unreadable(database, type):
    with connect(database.connection_string) as connection:
        batch = f"DECLARE @cut nvarchar(2) = N'a😀'; PRINT @cut; SELECT CAST(@cut AS {type}), CAST(NULL AS {type})"

        assert connection.rows(batch) == [("a\ufffd", None)]


@pytest.mark.parametrize("type", ["varchar(9)", "varchar(max)", "sql_variant"])
def test_every_byte_of_the_western_code_page_is_read(database, type):
    with connect(database.connection_string) as connection:
        assert connection.rows(f"SELECT CAST(CHAR(128) + CHAR(129) AS {type})") == [("€\x81",)]


def test_a_value_that_cannot_be_sent_is_no_outage(database):
    with connect(database.connection_string) as connection, pytest.raises(CatalogError, match="@a") as raised:
        connection.rows("SELECT @a", a=["Hidden-Text"])

    assert not isinstance(raised.value, Unreachable) and "Hidden" not in str(raised.value)
