import pytest

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.servers import resolve
from ssisdb.errors import SettingNeeded, Unsupported

WINDOWS = r"Data Source=OLD\SQL;Initial Catalog=Sales;Provider=SQLNCLI11.1;Integrated Security=SSPI"
NEW = "Server=new;User Id=etl;Password=mapped"


def options(saved, servers=None, kind="OLEDB", sealed=False):
    return dict(resolve(ConnectionString(saved), kind, servers or {}, sealed).options)


def test_a_mapping_gives_the_address_and_login_and_keeps_the_database():
    expected = {"server": "new", "user": "etl", "password": "mapped", "database": "Sales"}
    assert options(WINDOWS, {r"old\sql": NEW}) == expected
    assert options(WINDOWS, {"*": NEW + ";Database=Test"}) == {**expected, "database": "Test"}


def test_nothing_in_the_package_can_send_a_mapped_login_elsewhere_or_in_clear():
    saved = WINDOWS + ";Failover Partner=other;Encrypt=no;TrustServerCertificate=yes;Server SPN=x"
    assert options(saved, {"*": NEW}) == options(WINDOWS, {"*": NEW})


def test_a_mapping_without_a_login_uses_the_packages():
    assert options("Server=old;User ID=u;Password=p", {"old": "Server=new"}) == {
        "server": "new",
        "user": "u",
        "password": "p",
    }


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        (".", "local"),
        (r"(local)\X", "local"),
        (r"LOCALHOST\y", "exact"),
        ("tcp:localhost,1433", "local"),
        ("localhost,9", "any"),
    ],
)
def test_the_exact_name_wins_then_the_host_then_the_star(name, chosen):
    servers = {"*": "any", "localhost\\*": "local", r".\Y": "exact"}
    assert options(f"Server={name}", {k: f"Server={v};UID=u;PWD=p" for k, v in servers.items()})["server"] == chosen


@pytest.mark.parametrize(
    "provider", ["SQLOLEDB", "SQLOLEDB.1", "SQLNCLI.1", "SQLNCLI10.1", "SQLNCLI11", "MSOLEDBSQL.1"]
)
def test_an_older_provider_verifies_no_certificate_unless_asked(provider):
    saved = f"Provider={provider};Server=s;User ID=u;Password=p"
    assert options(saved)["encrypt"] == "no"
    assert options(saved + ";Use Encryption for Data=True")["encrypt"] == "True"


def test_newer_drivers_verify():
    assert options("Provider=MSOLEDBSQL19.1;Server=s;User ID=u;Password=p")["encrypt"] == "yes"
    assert options("Driver={ODBC Driver 18 for SQL Server};Server=s;UID=u;PWD=p", kind="ODBC")["encrypt"] == "yes"


@pytest.mark.parametrize(
    ("saved", "kind", "name"),
    [
        (WINDOWS, "server", r"OLD\SQL"),
        ("Provider=MSDAORA.1;Data Source=PROD;User ID=u;Password=p", "server", "PROD"),
        ("Data Source=s;User ID=u", "secret", "Password"),
    ],
)
def test_what_is_missing_is_a_setting_to_give(saved, kind, name):
    with pytest.raises(SettingNeeded) as needed:
        options(saved)
    assert (needed.value.kind, needed.value.name) == (kind, name)


def test_a_mapping_may_name_an_odbc_driver():
    saved = ConnectionString("Provider=OraOLEDB.Oracle.1;Data Source=PROD;User ID=u;Password=a}b c")
    target = resolve(saved, "OLEDB", {"PROD": "Driver={Oracle 21};DBQ=host/service"}, False)
    assert (target.odbc, target.text) == (True, "Driver=Oracle 21;DBQ=host/service;UID=u;PWD=a}b c;")


def test_analysis_services_is_refused_by_name():
    with pytest.raises(Unsupported, match="MSOLAP.7"):
        options("Provider=MSOLAP.7;Data Source=s", {"*": NEW})


def test_always_encrypted_is_refused_by_name():
    with pytest.raises(Unsupported, match="Always Encrypted"):
        options(WINDOWS + ";Column Encryption Setting=Enabled", {"*": NEW})
