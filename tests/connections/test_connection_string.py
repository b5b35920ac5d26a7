import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisdb.connections.connection_string import Address, ConnectionString, parse_address
from ssisdb.errors import SsisError


@pytest.mark.parametrize(
    ("text", "password"),
    [
        ("Data Source=h;Initial Catalog=d;User ID=u;Password=p w;", "p w"),
        ('Server=h; Database = d ;User Id=u;Password="a;""b"', 'a;"b'),
        ("addr=h;database=d;uid=u;pwd='a;b'", "a;b"),
        ("Driver={ODBC Driver 18 for SQL Server};Server=h;Database=d;UID=u;PWD={a;}}b}", "a;}b"),
        ('Driver={x};Server=h;Database=d;UID=u;PWD="quoted"', '"quoted"'),
        ("Server=h;Database=d;User Id=u;Password={braces}", "{braces}"),
        ("Server=other;Database=d;User Id=u;Password=a=b;Data Source=h", "a=b"),
    ],
)
def test_every_spelling_gives_the_same_keys(text, password):
    parsed = ConnectionString(text)
    assert [parsed[key] for key in ("server", "database", "user", "password")] == ["h", "d", "u", password]


@given(st.text(), st.sampled_from(["Server=h", "Driver=x"]))
def test_any_value_survives_being_written_out(value, start):
    written = ConnectionString(start).updated({"Password": value}).text()
    assert dict(ConnectionString(written)) == {**ConnectionString(start), "password": value}


def test_no_message_shows_a_password():
    with pytest.raises(SsisError, match="after its Password") as refusal:
        ConnectionString("Server=h;Password=top;secret")
    assert "secret" not in str(refusal.value) + repr(ConnectionString("Password=secret"))


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("tcp:db.example.org,1444", Address("db.example.org", "", 1444)),
        (r".\SQLEXPRESS", Address("localhost", "SQLEXPRESS")),
        ("(LOCAL)", Address("localhost")),
        ("[::1], 5", Address("::1", "", 5)),
    ],
)
def test_addresses(text, address):
    assert parse_address(text) == address


def test_a_port_after_a_colon_is_explained():
    with pytest.raises(SsisError, match="write db,1433"):
        parse_address("db:1433")
