import pytest

from tests.support.packages import assign, chain, expression, oledb, package, parameter, sql, variable
from tests.support.running import run

REFUSED = "its stored login does not follow"


def guarded(server, *steps, source="$Package::host"):
    """The other address is the same test server under another spelling."""
    text = f'"Data Source=" + @[{source}] + ";User ID=sa;TrustServerCertificate=yes;Initial Catalog=" + @[$Package::db]'
    connection = oledb("db", "", expression("ConnectionString", text), expression("Password", "@[$Package::key]"))
    address = f"127.0.0.1,{server.port}"
    values = [parameter("host", address), parameter("db", "master"), parameter("key", sensitive=True)]
    return package(values, variable("copy", address), connection, chain(*steps, sql("t", "db", "SELECT 1")))


def attempt(server, xml, given, **options):
    return run(xml, parameters={"key": server.password}, untrusted_parameters=given, **options)


def test_a_caller_may_choose_the_database(server):
    assert attempt(server, guarded(server), {"db": "tempdb"}).succeeded


@pytest.mark.parametrize("given", [{"host": "localhost,{}"}, {"db": "master;Data Source=localhost,{}"}])
def test_the_stored_password_does_not_follow_the_callers_address(server, given):
    given = {name: value.format(server.port) for name, value in given.items()}
    assert REFUSED in attempt(server, guarded(server), given).errors[0]
    assert run(guarded(server), parameters={"key": server.password, **given}).succeeded


def test_nor_through_a_variable(server):
    xml = guarded(server, assign("a", "@copy = @[$Package::host]"), source="User::copy")
    assert REFUSED in attempt(server, xml, {"host": f"localhost,{server.port}"}).errors[0]


def test_a_mapped_server_or_the_callers_own_password_is_allowed(server):
    servers = {"other": server.connection_string("master")}
    assert attempt(server, guarded(server), {"host": "other"}, servers=servers).succeeded
    own = {"host": f"localhost,{server.port}", "key": server.password}
    assert run(guarded(server), untrusted_parameters=own).succeeded
