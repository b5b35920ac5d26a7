"""`ssisdb import`. The source is a catalog of ours, whose views tests/contract holds to those of SSIS."""

from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal

import pytest

from tests.support.catalog import InstalledCatalog, refused, running_agent
from tests.support.commands import run_command
from tests.support.packages import oledb, package, parameter

pytestmark = pytest.mark.slow

VALUES = {"Flag": False, "Rate": Decimal("1.25"), "Since": datetime(2024, 2, 29, 1, 2), "Blank": "", "Big": 2**40}
VIEWS = [
    "SELECT name, description FROM catalog.folders",
    "SELECT name FROM catalog.packages",
    "SELECT name, description FROM catalog.environments",
    "SELECT name, type, value, description FROM catalog.environment_variables WHERE sensitive = 0",
    "SELECT reference_id, reference_type, environment_folder_name, environment_name"
    " FROM catalog.environment_references",
    """SELECT parameter_name, object_name, value_set, value_type, default_value, referenced_variable_name
    FROM catalog.object_parameters WHERE sensitive = 0 OR value_type = 'R'""",
]


def contents(catalog):
    return [catalog.rows(f"{query} ORDER BY 1") for query in VIEWS]


@contextmanager
def served_catalog(host, home):
    with InstalledCatalog(host) as catalog, running_agent(catalog.connection_string, home, "--workers", 1):
        yield catalog


@pytest.fixture(scope="module")
def source(host, tmp_path_factory):
    with served_catalog(host, tmp_path_factory.mktemp("source")) as catalog:
        client = catalog.client
        for folder in ("Finance", "O'Brien"):
            client.create_folder(folder)
        catalog.call("set_folder_description", folder_name="Finance", folder_description="Ledgers")
        secrets = [parameter(name, sensitive=True) for name in ("Token", "Key", "Saved")]
        logins = oledb("Sql", "Data Source=a;User ID=etl"), oledb("Windows", "Data Source=a;Integrated Security=SSPI")
        catalog.deploy(package(parameter("Days", 1), secrets), parameter("Rate", Decimal(0)), logins, folder="Finance")
        client.create_environment("Finance", "Gone")
        client.create_environment("O'Brien", "Production", VALUES)
        client.set_variable("O'Brien", "Production", "Key", "k3y", sensitive=True)
        catalog.call("delete_environment_reference", reference_id=client.create_reference("Finance/Sales", "Gone"))
        client.create_reference("Finance/Sales", "Gone")
        catalog.call("delete_environment", folder_name="Finance", environment_name="Gone")
        catalog.reference = client.create_reference("Finance/Sales", "Production", "O'Brien")
        client.set_parameter("Finance/Sales", "Rate", variable="Rate")
        client.set_parameter("Finance/Sales", "CM.Sql.ServerName", "b")
        for name, given in {"Days": {"value": 0}, "Token": {"value": "t0ken"}, "Key": {"variable": "Key"}}.items():
            client.set_parameter("Finance/Sales/Load.dtsx", name, **given)
        yield catalog


@pytest.fixture
def target(host, tmp_path):
    with served_catalog(host, tmp_path) as catalog:
        catalog.import_from = lambda source, **options: run_command(
            tmp_path, catalog.connection_string, "import", "--from", source.connection_string, **options
        )
        yield catalog


def test_all_is_copied_with_its_ids_and_the_printed_script_enters_the_secrets(source, target):
    operations = source.rows("SELECT * FROM catalog.operations")
    done = target.import_from(source)

    assert contents(target) == contents(source) and source.rows("SELECT * FROM catalog.operations") == operations
    assert "Copied 2 folders, 1 environment, 5 variables, 1 project, 2 references, 4 server values." in done.stderr
    named = [line.split(", ")[2 if "variable" in line else 3] for line in done.stdout.splitlines() if "EXEC" in line]
    assert named[:2] == ["N'Key'", "N'Token'"] and sorted(named[2:]) == ["N'CM.Sql.Password'", "N'Saved'"]
    with refused(match="'Key'"):
        target.client.run("Finance/Sales/Load.dtsx", reference_id=source.reference)

    target.execute(done.stdout.replace("<secret>", "N'again'"))
    assert target.client.run("Finance/Sales/Load.dtsx", reference_id=source.reference).succeeded
    target.client.create_environment("Finance", "New")
    assert target.client.create_reference("Finance/Sales", "New") > source.reference


def test_a_second_import_adds_what_is_missing_and_overwrites_nothing(source, target):
    target.import_from(source)
    target.client.set_variable("O'Brien", "Production", "Blank", "changed here")
    target.call("delete_environment_reference", reference_id=source.reference)

    assert "Copied 1 reference." in target.import_from(source).stderr
    assert target.value("SELECT value FROM catalog.environment_variables WHERE name = N'Blank'") == "changed here"
    assert target.value("SELECT COUNT(*) FROM catalog.object_versions") == 1


def test_a_reference_id_that_means_something_else_here_stops_the_import_before_it_begins(source, target):
    own = target.deploy(package())
    for name in ("A", "B"):
        target.client.create_environment(own.folder, name)
        target.client.create_reference(own.path, name)
    before = contents(target)

    assert f"2 ({own.path} to ./B)" in target.import_from(source, code=1).stderr and contents(target) == before


def test_a_project_that_cannot_be_deployed_is_reported_once_and_the_rest_is_copied(source, host, tmp_path):
    with InstalledCatalog(host) as target:
        done = run_command(tmp_path, target.connection_string, "import", "--from", source.connection_string, code=1)

    assert done.stderr.count("error:") == 1 and "The project Finance/Sales was not copied" in done.stderr
    assert "Copied 2 folders, 1 environment, 5 variables." in done.stderr
